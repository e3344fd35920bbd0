package store

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

func inodeAndChangeTime(info fs.FileInfo) (uint64, int64) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Ino, stat.Ctimespec.Nano()
}

func startWriteback(*os.File, int64, int64) {}

func dropFromCache(*os.File) {}

func isDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
