//go:build unix

package rig

import (
	"os"
	"runtime"
	"syscall"
)

// PeakMemory returns the most resident bytes that a process, or any one of its children, has had.
func PeakMemory(state *os.ProcessState) int64 {
	peak := int64(state.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // it has 32 bits on some machines
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}
