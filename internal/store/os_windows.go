package store

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

// Windows lists neither, but the time of creation tells files apart much as an inode does.
func inodeAndChangeTime(info fs.FileInfo) (uint64, int64) {
	return uint64(info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds()), 0
}

func startWriteback(*os.File, int64, int64) {}

func dropFromCache(*os.File) {}

func isDiskFull(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL)
}
