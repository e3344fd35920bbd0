package worker

import (
	"encoding/json"

	"github.com/clickmill/clickmill/internal/store"
)

// StagedFiles returns the files that a stored Result names. A damaged result names none, and its uploads are left to expire.
func StagedFiles(stored []byte) []store.Staged {
	var result Result
	if json.Unmarshal(stored, &result) != nil {
		return nil
	}
	staged := make([]store.Staged, len(result.Files))
	for i, file := range result.Files {
		staged[i] = file.Staged
	}
	return staged
}
