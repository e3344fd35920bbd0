package table

import (
	"fmt"
	"io"
	"strings"
)

var markdownText = strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", `\<`, "*", `\*`, "\n", " ")

// Markdown writes a section for each table, with its columns.
func Markdown(w io.Writer, schemas []*Schema) error {
	var page strings.Builder
	for i, s := range schemas {
		if i > 0 {
			page.WriteByte('\n')
		}
		fmt.Fprintf(&page, "### `%s`\n\nA row for each %s.", s.Name, markdownText.Replace(s.Comment))
		if s.Unpartitioned {
			page.WriteString(" It has no partitions.")
		}
		page.WriteString("\n\n| Column | Type | Holds |\n|---|---|---|\n")
		for _, c := range s.Columns {
			fmt.Fprintf(&page, "| `%s` | %s | %s |\n", c.Name, c.Type, markdownText.Replace(c.Comment))
		}
	}
	_, err := io.WriteString(w, page.String())
	return err
}
