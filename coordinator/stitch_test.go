package coordinator_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
)

// deviceLine is a page view on a device, so long after the start of March 5. An empty user is anonymous.
func deviceLine(device, user string, after time.Duration) string {
	at := march5.Add(after)
	return fmt.Sprintf(`{"time":%q,"event":"page_view","url":"/%d","anonymous_id":%q,"user_id":%q}`+"\n", at.Format(time.RFC3339), at.Unix(), device, user)
}

// phaseNames records the phases of a run.
type phaseNames []string

func (p *phaseNames) Phase(name string, _ int) { *p = append(*p, name) }
func (*phaseNames) Done(int)                   {}

func TestOnlyLogsWithBothKindsOfLineAreStitched(t *testing.T) {
	for log, want := range map[string]bool{
		logLine("/a", "05/Mar/2024:10:00:00"):                                 false,
		deviceLine("d", "", time.Hour):                                        false,
		deviceLine("d", "ann", time.Hour):                                     false,
		deviceLine("d", "", time.Hour) + deviceLine("d", "ann", 72*time.Hour): false,
		deviceLine("d", "", time.Hour) + deviceLine("d", "ann", 2*time.Hour):  true,
	} {
		logs := tempDir(t)
		write(t, logs, "log", []byte(log))
		var phases phaseNames
		o := options(logs, tempDir(t))
		o.Progress = &phases
		run(t, environment(), o)
		if slices.Contains(phases, "link") != want || slices.Contains(phases, "stitch") != want {
			t.Errorf("the phases are %q for\n%s", phases, log)
		}
	}
}

// A login on March 7 gives a device's lines of March 6 to a user. That lengthens the user's visit from March 5.
func TestALateLoginCanChangeAVisitTwoDaysBefore(t *testing.T) {
	const day, step = 24 * time.Hour, 20 * time.Minute
	var early string
	for after := 23 * time.Hour; after <= day+23*time.Hour; after += step {
		early += deviceLine("laptop", "ann", after)
	}
	for after := day + 23*time.Hour + step; after < 2*day; after += step {
		early += deviceLine("phone", "", after)
	}
	logs, stepwise := tempDir(t), tempDir(t)
	write(t, logs, "early", []byte(early))
	run(t, environment(), options(logs, stepwise))
	write(t, logs, "late", []byte(deviceLine("phone", "ann", 2*day+time.Minute)))
	run(t, environment(), options(logs, stepwise))

	want := []string{"20240305|ann|1|75|88800", "20240307|ann|1|1|0"}
	if got := tablesOf(t, stepwise)["dws_user_duration"]; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOneDeviceMayHaveMoreLinesThanFitInMemory(t *testing.T) {
	const lines = 8000
	var log strings.Builder
	for second := range lines {
		log.WriteString(deviceLine("kiosk", "", time.Duration(second)*time.Second))
	}
	log.WriteString(deviceLine("kiosk", "ann", lines*time.Second))
	logs, roomy, tight, env := tempDir(t), tempDir(t), tempDir(t), environment()
	write(t, logs, "log", []byte(log.String()))
	run(t, env, options(logs, roomy))
	env.Resources.Memory = 1 << 20
	run(t, env, options(logs, tight))

	want := tablesOf(t, roomy)
	if got := want["dws_user_duration"]; !slices.Equal(got, []string{"20240305|ann|1|8001|8000"}) {
		t.Errorf("got %q", got)
	}
	tabletest.CheckDone(t, storetest.Open(t, tight), want)
}
