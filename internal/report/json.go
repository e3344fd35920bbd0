package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
)

// WriteJSON writes the figures as one object. The flows come last, one at a
// time, since they may not fit in memory. No call of w.Write splits a character.
func (f *Figures) WriteJSON(w io.Writer) error {
	object, err := json.MarshalIndent(struct {
		Settings map[string]string `json:"settings"`
		*Figures
	}{f.Settings.ByName(), f}, "", "  ")
	if err != nil {
		return err
	}
	var writeErr error
	write := func(format string, args ...any) {
		if writeErr == nil {
			_, writeErr = fmt.Fprintf(w, format, args...)
		}
	}
	write("%s,\n  \"flows\": [", bytes.TrimSuffix(object, []byte("\n}")))
	separator := ""
	err = f.EachFlow(func(flow Flow) {
		line, _ := json.Marshal(flow) // plain data always encodes
		write("%s\n    %s", separator, line)
		separator = ","
	})
	if err != nil {
		return err
	}
	write("\n  ]\n}\n")
	return writeErr
}
