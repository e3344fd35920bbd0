//go:build integration && linux

package bench

import (
	"cmp"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// pins holds the pages that keepMemory keeps, until the process ends.
var pins *os.File

// keepMemory makes a virtual machine's memory as fast as a real one's, for every
// contender alike. With a balloon device, each free 2 MiB goes back to the host
// within seconds, and its next use takes several times as long as any program's
// work on it. So this uses the free memory once, and keeps a page in every 128.
// It is off unless asked for: the host goes without that memory meanwhile.
var keepMemory = sync.OnceValue(func() (err error) {
	if os.Getenv("BENCH_WARM") == "" {
		return nil
	}
	fd, err := unix.MemfdCreate("pins", unix.MFD_CLOEXEC)
	var info unix.Sysinfo_t
	if err = cmp.Or(err, unix.Sysinfo(&info)); err != nil {
		return err
	}
	pins = os.NewFile(uintptr(fd), "pins")
	const page, step, spare = 4 << 10, 512 << 10, 512 << 20
	size, zeros := int64(info.Freeram)*int64(info.Unit)-spare, make([]byte, step)
	for at := int64(0); at < size && err == nil; at += step {
		_, err = pins.Write(zeros)
	}
	for at := int64(0); at < size && err == nil; at += step {
		err = unix.Fallocate(fd, unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, at+page, step-page)
	}
	return err
})
