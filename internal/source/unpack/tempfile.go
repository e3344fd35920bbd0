package unpack

import "os"

// A TempFile holds what is too large for memory, until it is closed.
type TempFile struct {
	*os.File
	isRemoved bool
}

// NewTempFile creates one in the system's temporary folder.
func NewTempFile() (*TempFile, error) {
	file, err := os.CreateTemp("", "clickmill-")
	if err != nil {
		return nil, err
	}
	// Where an open file can be removed, doing it now leaves nothing behind after a kill.
	return &TempFile{File: file, isRemoved: os.Remove(file.Name()) == nil}, nil
}

// Close closes and removes the file. Nobody needs its content, so there is no error.
func (f *TempFile) Close() {
	_ = f.File.Close()
	if !f.isRemoved {
		_ = os.Remove(f.Name())
	}
}
