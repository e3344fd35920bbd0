//go:build unix

package main

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

type panickingWriter struct{}

func (panickingWriter) Write([]byte) (int, error) { panic("on purpose") }

func TestPanicInACommandExitsWith1(t *testing.T) {
	var stderr strings.Builder
	code := execute(context.Background(), []string{"preview", saved(t, plain)}, panickingWriter{}, &stderr)
	if code != exitFailed || !strings.Contains(stderr.String(), "panic: on purpose") {
		t.Errorf("exit code %d: %s", code, &stderr)
	}
}

// The test starts itself again, as a program that panics in a goroutine of its own.
func TestPanicInAnyGoroutineIsRetried(t *testing.T) {
	args := []string{"-test.run=^TestPanicInAnyGoroutineIsRetried$"}
	switch os.Getenv(crashRole) {
	case "program":
		guardAgainstCrashes()
		go panic("on purpose")
		select {}
	case "first process of a container":
		t.Setenv(crashRole, "program")
		os.Exit(runAsChild(args))
	}
	program, err := os.Executable()
	must(t, err)
	for name, want := range map[string]string{
		"program":                      "signal: " + syscall.SIGABRT.String(),
		"first process of a container": "exit status 1",
	} {
		cmd := exec.Command(program, args...)
		cmd.Dir = t.TempDir() // for any core file
		cmd.Env = append(os.Environ(), crashRole+"="+name)
		output, err := cmd.CombinedOutput()
		if err == nil || !strings.HasPrefix(err.Error(), want) || !strings.Contains(string(output), "panic: on purpose") {
			t.Errorf("as the %s: got %v, want %s\n%s", name, err, want, output)
		}
	}
}
