package worker

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/jobs/rules"
	"github.com/clickmill/clickmill/jobs/visits"
	"github.com/clickmill/clickmill/shuffle/segment"
)

var (
	open      = source.Stores(store.Options{})
	resources = Resources{Workers: 2, Memory: MinMemory}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// logLine is a page view of visitor number n at a time like "05/Mar/2024:10:00:00".
func logLine(n int, page, at string) string {
	const agent = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
	return fmt.Sprintf("192.0.2.%d - - [%s +0000] \"GET %s HTTP/1.1\" 200 5120 \"-\" \"%s\"\n", n, at, page, agent)
}

// shardPlan returns a plan in a new warehouse, with one task that reads a log.
func shardPlan(t *testing.T, log string) *Plan {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "access.log"), []byte(log), 0o666))
	selection := source.Selection{Inputs: []string{dir}}
	files, _, err := selection.List(t.Context(), open)
	must(t, err)
	return &Plan{
		TaskConfig: TaskConfig{Version: Version(), Settings: settings.Default()},
		Warehouse:  t.TempDir(),
		Tasks:      []Task{{Shard: &ShardTask{Splits: []source.Split{{File: files[0]}}}}},
	}
}

// resultOf returns the stored result of a plan's first task.
func resultOf(t *testing.T, plan *Plan) (result Result) {
	data, _, err := storetest.Open(t, plan.Warehouse).Load(t.Context(), plan.ResultKey(&plan.Tasks[0]))
	must(t, err)
	must(t, json.Unmarshal(data, &result))
	return result
}

func runPlan(t *testing.T, plan *Plan) Result {
	must(t, Run(t.Context(), plan, open, resources, func() {}))
	return resultOf(t, plan)
}

func TestAShardTaskAccountsForEveryLine(t *testing.T) {
	unended := strings.TrimSuffix(logLine(1, "/c", "06/Mar/2024:10:00:00"), "\n")
	plan := shardPlan(t, logLine(1, "/a", "05/Mar/2024:10:00:00")+"junk\n\n"+logLine(1, "/a.css", "05/Mar/2024:10:00:01")+unended)
	result := runPlan(t, plan)

	chunks := result.Splits[0].Chunks
	if len(chunks) != 2 || chunks[0].Counts != (source.Counts{Parsed: 2, Rejected: 1, Skipped: 1}) || !chunks[1].Tail || chunks[1].Parsed != 1 {
		t.Fatalf("the chunks are %+v", chunks)
	}
	var segments []string
	for _, s := range result.Segments {
		segments = append(segments, fmt.Sprint(s.Day, " ", s.Entries, s.Bucketed, s.ChunkIDs))
	}
	if want := []string{"20240305 2 1 [1]", "20240306 1 1 [2]"}; !slices.Equal(segments, want) {
		t.Errorf("the segments are %q, want %q", segments, want)
	}
	kept, _, err := storetest.Open(t, plan.Warehouse).Load(t.Context(), chunks[0].Rejects)
	must(t, err)
	var reject Reject
	must(t, json.Unmarshal(kept, &reject))
	if reject.Line != 2 || reject.Text != "junk" {
		t.Errorf("the reject is %+v", reject)
	}
}

func TestAResultIsReusedOnlyByAnEqualTask(t *testing.T) {
	plan := shardPlan(t, logLine(1, "/a", "05/Mar/2024:10:00:00"))
	first := runPlan(t, plan)
	if again := runPlan(t, plan); again.Attempt != first.Attempt {
		t.Error("the task ran again")
	}
	plan.Settings.Timezone = "Pacific/Kiritimati"
	if other := runPlan(t, plan); other.Segments[0].Day.String() != "20240306" {
		t.Errorf("another time zone gave %+v", other.Segments)
	}
}

func TestReshardingAppliesOtherSettingsAndDropsPrunedLines(t *testing.T) {
	plan := shardPlan(t, logLine(1, "/old", "01/Mar/2024:10:00:00")+logLine(1, "/a", "05/Mar/2024:10:00:00")+logLine(1, "/b", "05/Mar/2024:10:01:00"))
	stored := runPlan(t, plan).Segments
	plan.Settings.ExcludeRequest = []string{"^/b"}
	plan.Pruned = stored[1].Day
	plan.Tasks = []Task{{Reshard: &ReshardTask{Inputs: segment.Inputs(stored)}}}
	result := runPlan(t, plan)
	if s := result.Segments; len(s) != 1 || s[0].Entries != 2 || s[0].Bucketed != 1 || result.Days[1][0].Lines != 2 {
		t.Errorf("got %+v", result)
	}
}

func TestASavedPlanRunsOnlyInItsOwnVersion(t *testing.T) {
	plan := shardPlan(t, logLine(1, "/a", "05/Mar/2024:10:00:00"))
	s := storetest.Open(t, plan.Warehouse)
	runSaved := func(key string) error { return RunSaved(t.Context(), plan.Warehouse, key, open, resources, func() {}) }
	must(t, plan.Save(t.Context(), s, "ours"))
	must(t, runSaved("ours"))
	if segments := resultOf(t, plan).Segments; len(segments) != 1 {
		t.Errorf("got %+v", segments)
	}
	plan.Version = "0.0.1"
	must(t, plan.Save(t.Context(), s, "older"))
	for key, want := range map[string]string{"older": "0.0.1", "missing": "no plan"} {
		if err := runSaved(key); !model.IsRefusal(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", key, err)
		}
	}
}

func TestSplitBalancesTheCost(t *testing.T) {
	plan := Plan{Tasks: []Task{{Cost: 3}, {Cost: 7}, {Cost: 2}, {Cost: 2}}}
	shares := plan.Split(2)
	if len(shares) != 2 || len(shares[0].Tasks) != 1 || shares[0].Tasks[0].Cost != 7 || len(shares[1].Tasks) != 3 {
		t.Errorf("got %+v", shares)
	}
}

func TestTasksTogetherStayWithinTheHeap(t *testing.T) {
	for _, r := range []Resources{{Workers: 64, Memory: MinMemory}, {Workers: 2, Memory: 1 << 30}, {Workers: 1, Memory: 64 << 30}} {
		tasks, memory := r.ShareReading()
		if tasks < 1 || tasks > r.Workers || memory < minTaskMemory || int64(tasks*memory) > r.HeapLimit() {
			t.Errorf("%+v runs %d tasks of %d bytes", r, tasks, memory)
		}
	}
}

// visitList is a sink that describes each visit.
type visitList []string

func (*visitList) Line(*visits.Visit, *model.Record, []byte) {}
func (*visitList) Leave(*visits.Visit, *visits.PageView)     {}
func (*visitList) EndUser([]byte)                            {}

func (l *visitList) EndVisit(v *visits.Visit) {
	*l = append(*l, fmt.Sprintf("%s %s %d", v.UID, v.Day, v.PageViews))
}

func TestAWalkFollowsAVisitFarIntoTheNextDay(t *testing.T) {
	log := logLine(1, "/a", "05/Mar/2024:23:50:00")
	for minute := 0; minute < 10*60; minute += 20 {
		log += logLine(1, "/b", fmt.Sprintf("06/Mar/2024:%02d:%02d:00", minute/60, minute%60))
	}
	plan := shardPlan(t, log+logLine(2, "/elsewhere", "06/Mar/2024:12:00:00"))
	days := segment.Inputs(runPlan(t, plan).Segments)
	shard := Shard{End: segment.Buckets, Own: days[:1], After: Neighbours{Inputs: days[1:], Edge: days[1].Day.Time().Unix()}}
	r, err := rules.New(&plan.Settings)
	must(t, err)
	var got visitList
	must(t, shard.Walk(t.Context(), storetest.Open(t, plan.Warehouse), r, 8<<20, &got))
	if want := []string{"192.0.2.1 20240305 31"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
