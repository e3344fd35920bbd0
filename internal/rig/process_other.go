//go:build !linux

package rig

import (
	"os"
	"os/exec"
)

func isolate(*exec.Cmd) {}

func killGroup(leader *os.Process) {
	_ = leader.Kill()
}
