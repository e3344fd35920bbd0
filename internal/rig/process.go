package rig

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"
)

// logTail is how much of a log a failed test shows.
const logTail = 8 << 10

// A Process is a program that a test started.
type Process struct {
	t    testing.TB
	cmd  *exec.Cmd
	log  string
	done chan struct{}
}

// Start starts cmd, and kills it with its children when the test ends. Output
// that cmd sends nowhere else goes to a log, whose end is shown if the test fails.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, cmd: cmd, log: filepath.Join(t.TempDir(), "log"), done: make(chan struct{})}
	log, err := os.Create(p.log)
	must(t, err)
	defer log.Close()
	if cmd.Stdout == nil {
		cmd.Stdout = log
	}
	if cmd.Stderr == nil {
		cmd.Stderr = log
	}
	isolate(cmd)
	must(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // Wait reports the exit code
		close(p.done)
	}()
	t.Cleanup(func() {
		p.Kill()
		if log := p.Log(); t.Failed() && log != "" {
			t.Logf("the log of %s:\n%s", cmd, log[max(0, len(log)-logTail):])
		}
	})
	return p
}

// Log returns what the process has printed so far.
func (p *Process) Log() string {
	log, err := os.ReadFile(p.log)
	if err != nil {
		p.t.Error(err)
	}
	return string(log)
}

// Ended reports whether the process has ended.
func (p *Process) Ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Signal sends a signal to the process, unless it has ended.
func (p *Process) Signal(signal os.Signal) {
	_ = p.cmd.Process.Signal(signal)
}

// Kill ends the process and its children at once.
func (p *Process) Kill() {
	if !p.Ended() {
		killGroup(p.cmd.Process)
	}
	<-p.done
}

// Wait returns the exit code once the process has ended, or -1 if a signal killed it.
func (p *Process) Wait() int {
	p.t.Helper()
	Receive(p.t, p.done)
	return p.cmd.ProcessState.ExitCode()
}

// Await polls until ready is true. It fails the test if the process ends first.
func (p *Process) Await(ready func() bool) {
	p.t.Helper()
	Await(p.t, p.cmd.String(), func() bool {
		ended := p.Ended()
		if ready() {
			return true
		}
		if ended {
			p.t.Fatalf("%s ended before it was ready", p.cmd)
		}
		return false
	})
}

// AwaitURL polls until url answers 200.
func (p *Process) AwaitURL(url string) {
	p.t.Helper()
	client := http.Client{Timeout: 5 * time.Second}
	p.Await(func() bool {
		response, err := client.Get(url)
		if err != nil {
			return false
		}
		defer response.Body.Close()
		return response.StatusCode == http.StatusOK
	})
}

var portsGiven sync.Map

// FreePort returns a loopback port that nothing listens on, and never the same one twice.
func FreePort(t testing.TB) int {
	t.Helper()
	for {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		port := listener.Addr().(*net.TCPAddr).Port
		must(t, listener.Close())
		if _, given := portsGiven.LoadOrStore(port, nil); !given {
			return port
		}
	}
}

// FreeAddr returns 127.0.0.1 with a FreePort.
func FreeAddr(t testing.TB) string {
	t.Helper()
	return "127.0.0.1:" + strconv.Itoa(FreePort(t))
}
