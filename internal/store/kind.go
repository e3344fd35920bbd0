package store

// IsFolder reports whether s is local, so that a request costs little and a Writer holds no memory.
func IsFolder(s Store) bool {
	_, locks := s.(Locker)
	return locks
}
