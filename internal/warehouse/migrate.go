package warehouse

import "slices"

// Format is the version of the manifest, and of the stored lines, that this release writes.
const Format = 2

// A migration describes an earlier format, for the run that upgrades it. Every format's manifest
// and segments can be read as they are, so commands that only read need none.
type migration struct {
	from int
	// settings are all those that a warehouse of that format records.
	settings []string
	// oldDefaults are the values, by setting, that were defaults then and are not now.
	oldDefaults map[string]string
}

// migrations has one for each earlier format, the oldest first.
var migrations = []migration{{
	// Format 2 has new rules and columns, and its lines store why they don't count.
	from: 1,
	settings: []string{
		"format", "compression", "visit-gap", "last-page-stay", "timezone", "uid", "page-methods", "page-statuses",
		"keep-crawlers", "keep-duplicates", "page-with-host", "include-request", "exclude-request", "exclude-agent",
		"exclude-addr", "host", "page-rule", "pageview-event",
	},
	oldDefaults: map[string]string{"pageview-event": "$pageview,page_view,pageview,pv,screen_view"},
}}

// NeedsMigration reports whether an earlier release wrote the warehouse. To migrate
// it, a run stores every line again under this release's rules, recomputes every day,
// and sets Format. One commit records all of that, so a run that is killed changes nothing.
func (h *Header) NeedsMigration() bool { return h.Settings != nil && h.Format < Format }

// HasSetting reports whether a run has to keep a setting as the warehouse records it. It need not
// if no run has committed yet, if the setting is newer than the format, or if it has an outdated default.
func (h *Header) HasSetting(name string) bool {
	if h.Settings == nil {
		return false
	}
	for _, m := range migrations {
		if m.from != h.Format {
			continue
		}
		oldDefault, hasNewDefault := m.oldDefaults[name]
		if hasNewDefault && h.Settings.ByName()[name] == oldDefault {
			return false
		}
		return slices.Contains(m.settings, name)
	}
	return true
}
