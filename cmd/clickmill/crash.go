//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime/debug"
	"syscall"
)

// guardAgainstCrashes keeps a crash from ending with Go's exit code 2, which tells schedulers
// not to retry. model.CatchPanic covers commands and tasks. This covers what nothing can
// catch: a panic in any other goroutine, and a fatal error of the runtime.
func guardAgainstCrashes() {
	debug.SetTraceback("crash") // a crash raises SIGABRT
	// A container's first process is immune to that signal, and Go then exits with 2 after all.
	if os.Getpid() == 1 {
		os.Exit(runAsChild(os.Args[1:]))
	}
}

// runAsChild runs this program again, passes signals on to it, and returns the exit code to end with.
func runAsChild(args []string) int {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	child, err := startChild(args)
	if err != nil {
		fmt.Fprintln(os.Stderr, "clickmill:", err)
		return exitFailed
	}
	go func() {
		for received := range signals {
			_ = child.Process.Signal(received) // it may have just ended
		}
	}()
	_ = child.Wait() // ProcessState tells how it ended
	status := child.ProcessState.Sys().(syscall.WaitStatus)
	switch {
	case !status.Signaled():
		return status.ExitStatus()
	case status.Signal() == syscall.SIGABRT:
		fmt.Fprintln(os.Stderr, "clickmill: crashed; the cause is at the top of the stack traces above")
		return exitFailed
	default:
		return 128 + int(status.Signal())
	}
}

func startChild(args []string) (*exec.Cmd, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	child := exec.Command(program, args...)
	child.Stdout = os.Stdout
	child.Stderr = os.Stderr
	// In this process's group it would get Ctrl-C twice, from the terminal and from here, and a second signal kills.
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return child, child.Start()
}
