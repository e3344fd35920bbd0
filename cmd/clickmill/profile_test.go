package main

import (
	"io"
	"os"
	"strings"
	"testing"
)

// BenchmarkCommand runs the command lines in $COMMANDS, which semicolons part, for a profile. See docs/performance.md.
func BenchmarkCommand(b *testing.B) {
	for b.Loop() {
		for command := range strings.SplitSeq(os.Getenv("COMMANDS"), ";") {
			if code := execute(b.Context(), strings.Fields(command), io.Discard, os.Stderr); code != 0 {
				b.Fatalf("%s: exit code %d", command, code)
			}
		}
	}
}
