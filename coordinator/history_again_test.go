package coordinator_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"
)

// This file has the histories in which lines are delivered again, in other files.

const healthChecker = "ELB-HealthChecker/2.0"

// An entry is lines of one second that stay together when a log is cut or shuffled. One of them is always
// a page view or an event, because nothing else can show that a piece of a log overlaps the whole.
type entry struct {
	at   time.Time
	text string
}

func joinEntries(entries []entry) (text []byte) {
	for _, e := range entries {
		text = append(text, e.text...)
	}
	return text
}

// inSecondsOfTheirOwn drops the hits that share a second with an earlier one. The
// order within a second comes from the files, so shuffling and joining would change it.
func inSecondsOfTheirOwn(hits []hit) []hit {
	return slices.CompactFunc(hits, func(a, b hit) bool { return a.at.Unix() == b.at.Unix() })
}

// entryOf puts a hit that may be no page view together with one that is.
func (h *history) entryOf(line hit) entry {
	isValid := line.event != "" || line.method == "GET" && line.status != 404 && line.agent == browser && !strings.HasSuffix(line.request, ".css")
	if isValid {
		return entry{line.at, line.text()}
	}
	h.companions++
	companion := hit{
		at: line.at, serial: 5120, addr: fmt.Sprintf("2001:db8:1::%x", h.companions), user: "-",
		request: "/", method: "GET", status: 200, agent: browser, referer: referers[0],
	}
	return entry{line.at, line.text() + companion.text()}
}

// newStretch returns the log of some hits. Where lines are delivered again, every
// server of access logs also has the same health check each few hours.
func (h *history) newStretch(hits []hit) *stretch {
	if !h.deliversAgain {
		return &stretch{text: textOf(hits)}
	}
	const interval = 3 * 3600
	s := &stretch{}
	for _, line := range hits {
		line.junk = false
		s.entries = append(s.entries, h.entryOf(line))
	}
	for second := (earliest(hits)/interval + 1) * interval; second < latest(hits) && !h.world.Events; second += interval {
		check := hit{
			at: time.Unix(second, 0).In(time.FixedZone("", 3600)), serial: 2, addr: "10.0.0.1", user: "-",
			request: "/", method: "GET", status: 200, agent: healthChecker, referer: referers[0],
		}
		s.entries = append(s.entries, h.entryOf(check))
	}
	s.text = joinEntries(s.entries)
	return s
}

// delayALine moves a line of one stretch into the next, where it is late.
func delayALine(r *rand.Rand, earlier, later []hit) (_, _ []hit) {
	if len(earlier) < 2 || len(later) < 4 {
		return earlier, later
	}
	i := 1 + r.IntN(len(earlier)-1)
	later = slices.Insert(slices.Clone(later), 3+r.IntN(len(later)-3), earlier[i])
	return slices.Delete(slices.Clone(earlier), i, i+1), later
}

// drawFinished returns a stretch that a file holds all of, and marks it as delivered again.
func (h *history) drawFinished(t *rapid.T) *stretch {
	file := h.files[h.drawFile(t, false)]
	if file.entries == nil || file.size < len(file.text) {
		t.Skip("the file is not a whole log as its server wrote it")
	}
	file.isRepeated = true
	return file.stretch
}

func (h *history) deliverAgain(t *rapid.T, name string, text []byte) {
	h.put(t, name, logFile{&stretch{text: text, isRepeated: true}, len(text)})
}

func (h *history) shuffle(t *rapid.T) {
	entries := rapid.Permutation(h.drawFinished(t).entries).Draw(t, "order")
	h.deliverAgain(t, h.newName(""), joinEntries(entries))
}

func (h *history) changeLineEndings(t *rapid.T) {
	h.deliverAgain(t, h.newName(""), bytes.ReplaceAll(h.drawFinished(t).text, []byte("\n"), []byte("\r\n")))
}

func (h *history) cut(t *rapid.T) {
	entries := h.drawFinished(t).entries
	for piece := range slices.Chunk(entries, len(entries)/rapid.IntRange(2, 4).Draw(t, "pieces")+1) {
		h.deliverAgain(t, h.newName(""), joinEntries(piece))
	}
}

func (h *history) join(t *rapid.T) {
	first, second := h.drawFinished(t), h.drawFinished(t)
	if first == second || first.isJoined || second.isJoined {
		t.Skip("two files that both begin with a third are taken for two servers")
	}
	first.isJoined = true
	second.isJoined = true
	h.deliverAgain(t, h.newName(""), slices.Concat(first.text, second.text))
}

// export writes some period of a log, over the last export of that log.
func (h *history) export(t *rapid.T) {
	s := h.drawFinished(t)
	entries := slices.SortedStableFunc(slices.Values(s.entries), func(a, b entry) int { return a.at.Compare(b.at) })
	from := entries[rapid.IntRange(0, len(entries)-1).Draw(t, "from")].at
	to := from.Add(time.Duration(rapid.SampledFrom([]int{1, 12, 48}).Draw(t, "hours")) * time.Hour)
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.at.Before(from) || e.at.After(to) })
	h.deliverAgain(t, fmt.Sprint("export", slices.Index(h.all, s)), joinEntries(entries))
}

// checkHealthChecks counts them in the logs themselves, since a backfill could lose the same ones.
func (h *history) checkHealthChecks(t *rapid.T) {
	var atLeast, atMost, rows int // a check whose line is cut short may parse or not
	for _, s := range h.all {
		atLeast += bytes.Count(s.text[:s.read], []byte(healthChecker+`"`))
		atMost += bytes.Count(s.text[:s.read], []byte(healthChecker))
	}
	for _, row := range h.facts["ods_weblog_origin"] {
		rows += strings.Count(row, healthChecker)
	}
	if rows < atLeast || rows > atMost {
		t.Fatalf("the tables have %d health checks, and the servers' logs %d", rows, atLeast)
	}
}
