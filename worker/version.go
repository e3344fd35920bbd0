package worker

import (
	"cmp"
	"runtime/debug"
)

// release is set when a release is linked.
var release string

// Version names this program. Plans and results of another are not used.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return cmp.Or(release, info.Main.Version, "devel")
	}
	return cmp.Or(release, "devel")
}
