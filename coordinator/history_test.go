package coordinator_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
)

// A stretch is what a server writes between two rotations.
type stretch struct {
	text []byte
	read int // the most of it that a run has seen

	entries []entry // its text, if it may be delivered again
	// isRepeated says that other files have its lines too, and isJoined that one has them with another's.
	isRepeated, isJoined bool
}

// A logFile holds the start of a stretch.
type logFile struct {
	*stretch
	size int
}

// A history is a folder of logs that changes, and the warehouse that follows it.
type history struct {
	outer   *testing.T
	world   world
	options coordinator.RunOptions
	dir     string

	deliversAgain bool
	companions    int // see entryOf

	all        []*stretch
	servers    [][]*stretch // what each has yet to finish
	late       []*stretch
	files      map[string]logFile
	names      int
	ran        bool
	pruned     model.Day
	forgotten  []string // addresses and users
	past       past
	facts      tabletest.Tables // of the last backfill
	factsInput string           // its lines and settings
}

func newHistory(outer *testing.T, t *rapid.T) *history {
	h := &history{outer: outer, world: drawWorld(t), dir: tempDir(t), files: map[string]logFile{}}
	h.options = options(h.dir, tempDir(t))
	h.world.apply(&h.options.Settings, &h.options.Reading.Fields)
	h.options.SplitSize = rapid.SampledFrom([]int64{0, 900}).Draw(t, "split size")
	if h.world.Seed%4 == 1 { // only some, because it costs more
		h.options.Settings.Format, h.options.Settings.Compression = "iceberg", "snappy"
		h.options.KeepSnapshots = new(time.Duration(h.world.Seed%8/4) * time.Hour)
	}
	if h.world.Seed%8 == 2 {
		h.options.Settings.Format, h.options.Settings.Compression = "parquet", "snappy"
	}
	r := rand.New(rand.NewPCG(h.world.Seed, 2))
	hits := h.world.hits()
	h.deliversAgain = rapid.Bool().Draw(t, "delivers again")
	if h.deliversAgain {
		hits = inSecondsOfTheirOwn(hits)
	}
	for _, ofServer := range deal(r, hits, 3) {
		var stretches []*stretch
		for _, rotated := range cutAtRotations(r, ofServer) {
			stretches = append(stretches, h.newStretch(rotated))
		}
		h.all = append(h.all, stretches...)
		if len(h.servers) < 2 {
			h.servers = append(h.servers, stretches)
		} else {
			h.late = stretches
		}
	}
	return h
}

// cutAtRotations parts a server's earlier lines from its later ones, but for some that come late.
func cutAtRotations(r *rand.Rand, hits []hit) (logs [][]hit) {
	start := 0
	for end := 1; end <= len(hits); end++ {
		if end == len(hits) || r.IntN(12) == 0 && !hits[end].junk && latest(hits[:end])+1 < earliest(hits[end:]) {
			logs = append(logs, hits[start:end])
			start = end
		}
	}
	for i := 1; i < len(logs); i++ {
		if r.IntN(2) == 0 {
			logs[i-1], logs[i] = delayALine(r, logs[i-1], logs[i])
		}
	}
	return logs
}

func byTime(a, b hit) int       { return a.at.Compare(b.at) }
func latest(hits []hit) int64   { return slices.MaxFunc(hits, byTime).at.Unix() }
func earliest(hits []hit) int64 { return slices.MinFunc(hits, byTime).at.Unix() }

func (h *history) put(t *rapid.T, name string, file logFile) {
	text := file.text[:file.size]
	if strings.HasSuffix(name, ".gz") {
		text = gzipped(text)
	}
	write(t, h.dir, name, text)
	h.files[name] = file
}

func (h *history) remove(t *rapid.T, name string) {
	must(t, os.Remove(filepath.Join(h.dir, name)))
	delete(h.files, name)
}

func (h *history) rename(t *rapid.T, from, to string) {
	if file, exists := h.files[from]; exists {
		must(t, os.Rename(filepath.Join(h.dir, from), filepath.Join(h.dir, to)))
		h.files[to] = file
		delete(h.files, from)
	}
}

func (h *history) newName(ending string) string {
	h.names++
	return fmt.Sprintf("file%d%s", h.names, ending)
}

func (h *history) drawServer(t *rapid.T) (number int, name string) {
	number = rapid.IntRange(0, len(h.servers)-1).Draw(t, "server")
	if len(h.servers[number]) == 0 {
		t.Skip("it has written everything")
	}
	return number, fmt.Sprintf("web%d.log", number)
}

// drawFile passes over those that a server has open, unless any will do.
func (h *history) drawFile(t *rapid.T, open bool) string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(h.files)), func(name string) bool { return !open && strings.HasSuffix(name, ".log") })
	if len(names) == 0 {
		t.Skip("there is no such file")
	}
	return rapid.SampledFrom(names).Draw(t, "file")
}

func (h *history) appendBytes(t *rapid.T) {
	number, name := h.drawServer(t)
	s := h.servers[number][0]
	size := max(h.files[name].size, bytes.IndexByte(s.text, '\n')) + rapid.SampledFrom([]int{0, 1, 7, 64, 83, 500, 3000}).Draw(t, "bytes")
	h.put(t, name, logFile{s, min(size, len(s.text))})
}

func (h *history) rotate(t *rapid.T) {
	number, name := h.drawServer(t)
	s := h.servers[number][0]
	h.put(t, name, logFile{s, len(s.text)})
	h.rename(t, name+".2", h.newName(""))
	h.rename(t, name+".1", name+".2")
	if rapid.Bool().Draw(t, "copytruncate") {
		h.put(t, name+".1", h.files[name])
	} else {
		h.rename(t, name, name+".1")
	}
	h.put(t, name, logFile{s, 0})
	h.servers[number] = h.servers[number][1:]
}

func (h *history) expire(t *rapid.T) {
	name := h.drawFile(t, false)
	if file := h.files[name]; file.isRepeated && file.entries != nil && file.read < len(file.text) {
		t.Skip("without it, the files that repeat its lines might not have them all")
	}
	h.remove(t, name)
}

func (h *history) compress(t *rapid.T) {
	name := h.drawFile(t, false)
	h.put(t, h.newName(".gz"), h.files[name])
	h.remove(t, name)
}

func (h *history) copy(t *rapid.T) {
	h.put(t, h.newName(rapid.SampledFrom([]string{"", ".gz"}).Draw(t, "ending")), h.files[h.drawFile(t, true)])
}

func (h *history) arriveLate(t *rapid.T) {
	if len(h.late) == 0 {
		t.Skip("all have arrived")
	}
	i := rapid.IntRange(0, len(h.late)-1).Draw(t, "stretch")
	h.put(t, h.newName(""), logFile{h.late[i], len(h.late[i].text)})
	h.late = slices.Delete(h.late, i, i+1)
}

func (h *history) prune(t *rapid.T) {
	if !h.ran {
		t.Skip("there is no warehouse yet")
	}
	before := model.DayOf(firstDay.Unix()) + model.Day(rapid.IntRange(0, 4).Draw(t, "days"))
	_, err := coordinator.Prune(t.Context(), environment(), h.options.Output, before, h.options.Lock)
	must(t, err)
	h.pruned = max(h.pruned, before)
	h.past = h.past.prune(h.facts, before.String())
	h.check(t)
}

// edit corrects a line of a log that has been loaded, and has it replace the old one.
func (h *history) edit(t *rapid.T) {
	name := h.drawFile(t, false)
	file := h.files[name]
	if file.isRepeated || h.holders(file.stretch) > 1 || file.size < len(file.text) || h.isBeingWritten(file.stretch) {
		t.Skip("another file holds the old lines, or will")
	}
	if len(h.withoutForgotten(file.text)) < len(file.text) {
		t.Skip("too little of it may be stored to show that it was edited")
	}
	lines := bytes.SplitAfter(file.text, []byte("\n"))
	i := rapid.IntRange(0, len(lines)-1).Draw(t, "line")
	if !bytes.Contains(lines[i], []byte("192.0.2.")) {
		t.Skip("the line has no address to correct")
	}
	h.run(t)
	lines[i] = bytes.Replace(lines[i], []byte("192.0.2."), []byte("198.51.100."), 1)
	edited := bytes.Join(lines, nil)
	h.put(t, name, logFile{&stretch{text: edited}, len(edited)})

	if h.pruned == 0 && len(h.files) > 1 {
		s := run(t, environment(), h.options)
		if len(s.FilesLeftOut) != 1 || filepath.Base(s.FilesLeftOut[0].URL) != name {
			t.Fatalf("after an edit of %s, the files left out are %v", name, s.FilesLeftOut)
		}
		h.check(t)
	}
	*file.stretch = stretch{text: edited, read: len(edited)}
	h.files[name] = logFile{file.stretch, len(edited)}
	replacing := h.options
	replacing.ChangedFiles = "replace"
	h.runWith(t, replacing)
}

// holders counts the files that hold some of a stretch.
func (h *history) holders(s *stretch) (n int) {
	for _, file := range h.files {
		if file.stretch == s && file.size > 0 {
			n++
		}
	}
	return n
}

func (h *history) isBeingWritten(s *stretch) bool {
	return slices.Contains(slices.Concat(h.servers...), s)
}

// rebuild changes settings that move lines between visits and days. The logs are given or not.
func (h *history) rebuild(t *rapid.T) {
	if !h.ran {
		t.Skip("there is no warehouse yet")
	}
	h.options.Settings.VisitGap = rapid.SampledFrom([]time.Duration{time.Minute, time.Hour}).Draw(t, "gap")
	h.options.Settings.Timezone = rapid.SampledFrom([]string{"UTC", "Europe/Berlin"}).Draw(t, "zone")
	rebuilding := h.options
	rebuilding.Rebuild = true
	if len(h.files) > 0 && rapid.Bool().Draw(t, "with the logs") {
		h.runWith(t, rebuilding)
		return
	}
	rebuilding.Inputs = nil
	run(t, environment(), rebuilding)
	h.check(t)
}

func (h *history) run(t *rapid.T) { h.runWith(t, h.options) }

func (h *history) runWith(t *rapid.T, o coordinator.RunOptions) {
	if len(h.files) == 0 {
		t.Skip("there are no logs")
	}
	if s := run(t, environment(), o); len(s.FilesLeftOut) > 0 {
		t.Fatalf("left out %v", s.FilesLeftOut)
	}
	for _, file := range h.files {
		file.read = max(file.read, file.size)
	}
	h.ran = true
	h.check(t)
	if again := run(t, environment(), h.options); again.LinesRead > 0 || len(again.Days) > 0 {
		t.Fatalf("running again did something: %+v", again)
	}
}

// check compares the warehouse with one backfill of every line that a run has seen.
// The tables that depend on earlier days come from the model, which knows what a prune keeps.
func (h *history) check(t *rapid.T) {
	h.backfill(t)
	h.compare(t)
}

// backfill sets facts. It skips the run if the lines and the settings are those of the last one.
func (h *history) backfill(t *rapid.T) {
	var texts [][]byte
	for _, s := range h.all {
		texts = append(texts, h.withoutForgotten(s.text[:s.read]))
	}
	input := fmt.Sprintf("%q %q", texts, h.options.Settings.Flags())
	if input == h.factsInput {
		return
	}
	logs, backfill := tempDir(t), h.options
	for i, text := range texts {
		write(t, logs, fmt.Sprint(i), text)
	}
	backfill.Inputs, backfill.Output, backfill.SplitSize = []string{logs}, tempDir(t), 0
	run(t, environment(), backfill)
	h.facts = tablesOf(h.outer, backfill.Output)
	h.factsInput = input
}

func (h *history) compare(t *rapid.T) {
	h.checkHealthChecks(t)
	tabletest.CheckDone(shrinking{h.outer, t}, storetest.Open(h.outer, h.options.Output), h.past.complete(h.facts))
}

// shrinking passes a helper's errors to rapid, which then looks for a smaller case.
type shrinking struct {
	testing.TB
	property *rapid.T
}

func (s shrinking) Errorf(format string, args ...any) { s.property.Fatalf(format, args...) }

func TestAnyHistoryEqualsOneBackfill(outer *testing.T) {
	outer.Parallel()
	rapid.Check(outer, func(t *rapid.T) {
		h := newHistory(outer, t)
		actions := map[string]func(*rapid.T){
			"append": h.appendBytes, "append more": h.appendBytes, "rotate": h.rotate, "compress": h.compress, "copy": h.copy,
			"delete": h.expire, "arrive late": h.arriveLate, "run": h.run, "run too": h.run,
			"edit": h.edit, "rebuild": h.rebuild,
		}
		if h.deliversAgain {
			maps.Copy(actions, map[string]func(*rapid.T){
				"shuffle": h.shuffle, "line endings": h.changeLineEndings, "cut": h.cut, "join": h.join, "export": h.export, "export too": h.export,
			})
		}
		if rapid.Bool().Draw(t, "pruning") {
			actions["prune"] = h.prune
		}
		if !h.world.Events || !h.world.Logins { // withoutForgotten does not know which lines are stitched
			actions["forget"] = h.forget
		}
		t.Repeat(actions)
		if len(h.files) > 0 {
			h.run(t)
		}
	})
}
