package settings

import (
	"maps"
	"slices"
	"strings"
)

// Inherit takes the named settings from recorded ones. A compression belongs
// to its format, so it is not inherited when the format changes.
func (s *Settings) Inherit(recorded *Settings, names []string) {
	given := *s
	from := maps.Collect(recorded.fields())
	for name, field := range s.fields() {
		if slices.Contains(names, name) {
			field.Set(from[name])
		}
	}
	if !strings.EqualFold(s.Format, recorded.Format) {
		s.Compression = given.Compression
	}
}

// NonDefaults returns the flags that a run must be given to have these settings in a new warehouse.
func (s *Settings) NonDefaults() []Flag {
	defaults := Default()
	defaults.Compression = compressions[s.Format][0]
	var flags []Flag
	for _, change := range s.ChangesFrom(&defaults) {
		flags = append(flags, change.To)
	}
	return flags
}
