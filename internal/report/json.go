package report

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
)

// WriteJSON writes the figures as one object. The flows come last, and one by one.
func (f *Figures) WriteJSON(w io.Writer) error {
	head, err := json.MarshalIndent(struct {
		Settings map[string]string `json:"settings"`
		*Figures
	}{f.Settings.ByName(), f}, "", "  ")
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w) // Flush reports a failure
	_, _ = out.Write(bytes.TrimSuffix(head, []byte("\n}")))
	_, _ = out.WriteString(",\n  \"flows\": [")
	separator := "\n    "
	err = f.EachFlow(func(flow Flow) {
		line, _ := json.Marshal(flow) // plain data always encodes
		_, _ = out.WriteString(separator)
		_, _ = out.Write(line)
		separator = ",\n    "
	})
	if err == nil {
		_, _ = out.WriteString("\n  ]\n}\n")
	}
	return cmp.Or(err, out.Flush())
}
