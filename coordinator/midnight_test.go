package coordinator_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// Only the start of a neighbouring day is read, unless a visit may go on there. The longest pauses make that hardest to see.
func TestAVisitOfLongestPausesIsWholeAcrossMidnight(t *testing.T) {
	const gap, steps = 30 * time.Minute, 20
	for _, lastBeforeMidnight := range []time.Duration{time.Second, gap / 2, gap} {
		first := march5.Add(24*time.Hour - lastBeforeMidnight - steps/2*gap)
		var log strings.Builder
		for step := range steps + 1 {
			log.WriteString(pageAt("/", first.Add(time.Duration(step)*gap)))
		}
		logs, out := tempDir(t), tempDir(t)
		write(t, logs, "log", []byte(log.String()))
		run(t, environment(), options(logs, out))

		want := []string{fmt.Sprintf("20240305|192.0.2.1|1|%d|%.0f", steps+1, (steps * gap).Seconds())}
		if got := tablesOf(t, out)["dws_user_duration"]; !slices.Equal(got, want) {
			t.Errorf("%v: got %q, want %q", lastBeforeMidnight, got, want)
		}
		sessions := map[string]bool{}
		for _, row := range tablesOf(t, out)["ods_click_pageviews"] {
			sessions[strings.Split(row, "|")[1]] = true
		}
		if len(sessions) != 1 {
			t.Errorf("%v: the page views have the sessions %v", lastBeforeMidnight, sessions)
		}
	}
}
