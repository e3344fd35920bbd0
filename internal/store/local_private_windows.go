package store

// CreateRootLike does nothing on Windows, where a folder inherits its parent's access list.
func CreateRootLike(Store, []string) error { return nil }
