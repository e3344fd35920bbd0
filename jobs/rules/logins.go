package rules

import (
	"bytes"

	"github.com/clickmill/clickmill/internal/model"
)

// IsLoggedIn reports whether a line ties a device to a user. The rules must have been applied to it.
// Where --uid chooses the device even for such a line, there is nothing to stitch.
func IsLoggedIn(record *model.Record) bool {
	if record.Device == nil || !record.Valid {
		return false
	}
	device := Device(record)
	return device != nil && User(record) != nil && !bytes.Equal(record.UID, device)
}

// IsAnonymous reports whether a line's visitor is only a device, so that stitching may find its user.
func IsAnonymous(record *model.Record) bool {
	if record.Device == nil || !record.Valid {
		return false
	}
	return User(record) == nil && bytes.Equal(record.UID, Device(record))
}
