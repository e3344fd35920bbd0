package coordinator_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/coordinator/reconcile"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
)

// A site is a folder of logs, and the warehouse that follows it.
type site struct {
	*testing.T
	coordinator.RunOptions
	logs string
}

func newSite(t *testing.T) *site {
	s := &site{T: t, logs: tempDir(t)}
	s.RunOptions = options(s.logs, tempDir(t))
	s.Settings.Tables = []string{"ods_weblog_origin", "ods_click_pageviews"}
	return s
}

func (s *site) put(name string, lines ...[]string) {
	write(s, s.logs, name, []byte(strings.Join(slices.Concat(lines...), "")))
}

func (s *site) rename(from, to string) {
	must(s, os.Rename(filepath.Join(s.logs, from), filepath.Join(s.logs, to)))
}

// load runs, and expects that no file is left out and that the summary adds up.
func (s *site) load() *coordinator.Summary {
	s.Helper()
	summary := run(s, environment(), s.RunOptions)
	var byVerdict int64
	for _, lines := range summary.Parsed {
		byVerdict += lines
	}
	addsUp := byVerdict == summary.LinesParsed && summary.LinesParsed+summary.LinesRejected+summary.LinesSkipped == summary.LinesRead
	if len(summary.FilesLeftOut) > 0 || !addsUp {
		s.Fatalf("the summary is %+v", summary)
	}
	return summary
}

func (s *site) wantLines(want int) {
	s.Helper()
	status := statusOf(s.T, s.Output, false)
	if rows := status.Rows["ods_weblog_origin"]; rows != int64(want) || status.LinesParsed != rows {
		s.Errorf("the tables have %d lines and status counts %d, want %d", rows, status.LinesParsed, want)
	}
}

// wantRowsOf expects the rows of a warehouse that has loaded just these lines.
func (s *site) wantRowsOf(lines ...[]string) {
	s.Helper()
	other := newSite(s.T)
	other.Settings = s.Settings
	other.put("access.log", lines...)
	other.load()
	if diff := tabletest.Diff(tablesOf(s.T, other.Output), tablesOf(s.T, s.Output)); diff != "" {
		s.Error(diff)
	}
}

// traffic returns page views of many visitors, one at each step from a time of March 5, and an asset after every third.
func traffic(name string, from, step time.Duration, n int) (lines []string) {
	for i := range n {
		page := fmt.Sprintf("/%s/%d", name, i)
		if i%4 == 3 {
			page += ".css"
		}
		line := logLine(page, march5.Add(from+time.Duration(i)*step).Format(logTime))
		lines = append(lines, strings.Replace(line, "192.0.2.1", fmt.Sprint("192.0.2.", i%97), 1))
	}
	return lines
}

func healthChecks(from, step time.Duration, n int) (lines []string) {
	for i := range n {
		line := logLine("/", march5.Add(from+time.Duration(i)*step).Format(logTime))
		lines = append(lines, strings.Replace(line, browser, "ELB-HealthChecker/2.0", 1))
	}
	return lines
}

func shuffled(lines []string) []string {
	lines = slices.Clone(lines)
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	return lines
}

func withCRLF(lines []string) []string {
	return []string{strings.ReplaceAll(strings.Join(lines, ""), "\n", "\r\n")}
}

// hourWithALateLine is an hour with a line each second. One line is stamped ten minutes into the hour before.
func hourWithALateLine(hour time.Duration) []string {
	lines := traffic(fmt.Sprint("h", hour.Hours()), hour, time.Second, 3600)
	lines[1800] = traffic("late", hour-50*time.Minute, 0, 1)[0]
	return lines
}

func TestALateLineDoesNotMakeARotationAnEdit(t *testing.T) {
	for _, c := range []struct{ input, changedFiles string }{{"", ""}, {"access.log", ""}, {"access.log", reconcile.ReplaceChanged}} {
		s := newSite(t)
		s.Inputs = []string{filepath.Join(s.logs, c.input)}
		s.ChangedFiles = c.changedFiles
		for hour := 10; hour < 13; hour++ {
			s.put("access.log", hourWithALateLine(time.Duration(hour)*time.Hour))
			if replaced := s.load().FilesReplaced; len(replaced) > 0 {
				t.Errorf("%+v: replaced %v", c, replaced)
			}
			s.rename("access.log", fmt.Sprint("access.log.", hour))
		}
		s.wantLines(3 * 3600)
	}
}

func TestAFreshLogOfOnlyLateLinesIsNoEdit(t *testing.T) {
	s := newSite(t)
	s.put("access.log", traffic("a", 10*time.Hour, 10*time.Second, 360))
	s.load()
	s.put("access.log", traffic("late", 10*time.Hour+10*time.Minute, time.Minute, 2))
	s.load()
	s.wantLines(362)
}

func TestNightlyRotationOfEventsThatComeLate(t *testing.T) {
	const nights, events = 5, 2000
	s := newSite(t)
	r := rand.New(rand.NewPCG(1, 2))
	for night := range nights {
		var lines []string
		for i := range events {
			at := march5.AddDate(0, 0, night).Add(time.Duration(i) * 24 * time.Hour / events)
			if i%100 == 0 {
				at = at.Add(-time.Duration(r.IntN(86400)) * time.Second)
			}
			lines = append(lines, fmt.Sprintf(`{"time":%q,"user_id":"u%d","url":"/%d/%d"}`+"\n", at.Format(time.RFC3339), i%50, night, i))
		}
		s.put("events.json", lines)
		s.load()
	}
	s.wantLines(nights * events)
}

func TestLinesThatComeAgainCountOnce(t *testing.T) {
	lines := traffic("a", 22*time.Hour, 12*time.Second, 1200) // across midnight
	lines = slices.Insert(lines, 100, lines[100])             // a file's own duplicates stay
	other := traffic("b", 21*time.Hour+time.Second, 60*time.Second, 200)
	deliveries := map[string]func(s *site) (added []string){
		"shuffled":  func(s *site) []string { s.put("again", shuffled(lines)); return nil },
		"with CRLF": func(s *site) []string { s.put("again", withCRLF(lines)); return nil },
		"joined":    func(s *site) []string { s.put("again", other, lines); return other },
		"in chunks": func(s *site) []string {
			for i, chunk := range slices.Collect(slices.Chunk(lines, 250)) {
				if len(chunk) > 1 {
					s.put(fmt.Sprint("chunk", i), chunk)
				}
			}
			return nil
		},
		"without a line in twenty": func(s *site) []string {
			s.put("again", slices.DeleteFunc(shuffled(lines), func(line string) bool { return strings.Contains(line, "40 HTTP") }))
			return nil
		},
	}
	for name, deliver := range deliveries {
		t.Run(name, func(t *testing.T) {
			later := newSite(t)
			later.put("access.log", lines)
			later.load()
			added := deliver(later)
			summary := later.load()
			if summary.LinesParsed != int64(len(added)) || len(summary.Overlaps) == 0 {
				t.Errorf("%d lines are parsed, want %d; the overlaps are %v", summary.LinesParsed, len(added), summary.Overlaps)
			}
			later.wantLines(len(lines) + len(added))
			later.wantRowsOf(lines, added)

			atOnce := newSite(t)
			atOnce.Inputs = later.Inputs
			atOnce.load()
			atOnce.wantRowsOf(lines, added)
		})
	}
}

func TestExportsOfOverlappingDaysCountOnce(t *testing.T) {
	const perDay = 96
	all := traffic("a", 0, 24*time.Hour/perDay, 5*perDay)
	days := func(first, last int) []string { return all[(first-1)*perDay : last*perDay] }
	for name, exports := range map[string][][]string{
		"forward": {days(1, 3), days(3, 5)}, "backward": {days(3, 5), days(1, 3)},
		"sliding": {days(1, 3), days(2, 4), days(3, 5)}, "by a few lines": {all[:202], all[200:]},
	} {
		for _, oneName := range []bool{false, true} {
			t.Run(fmt.Sprint(name, oneName), func(t *testing.T) {
				s := newSite(t)
				for i, export := range exports {
					if oneName {
						i = 0
					}
					s.put(fmt.Sprintf("export-%c", 'a'+i), export)
					s.load()
				}
				s.wantRowsOf(all)
			})
		}
	}
}

func TestStrayLinesDoNotHideAnOverlap(t *testing.T) {
	all := traffic("a", 0, 20*time.Second, 4000)
	s := newSite(t)
	s.put("morning", all[:2100], traffic("early", 13*time.Hour+time.Second, 25*time.Minute, 20))
	s.put("evening", all[2000:], traffic("late", time.Hour+time.Second, 25*time.Minute, 20))
	s.load()
	s.wantLines(4040)
}

// A sample of visitors says that the large files are apart, and must not hide the short overlap.
func TestAShortOverlapAmongLargeFilesIsFound(t *testing.T) {
	web1 := traffic("a", 0, 10*time.Second, 4000)
	for shared := range 3 {
		s := newSite(t)
		s.put("web1 morning", web1[:2000+shared])
		s.put("web1 evening", web1[2000:])
		s.put("web2", traffic("b", 0, 10*time.Second, 4000))
		s.load()
		s.wantLines(8000)
	}
}

func TestServersWithTheSameHealthChecksCountInFull(t *testing.T) {
	checks := healthChecks(10*time.Hour, 5*time.Second, 700)
	web1, web2 := traffic("a", 10*time.Hour, 3*time.Minute, 20), traffic("b", 10*time.Hour, 3*time.Minute, 20)
	for _, keepCrawlers := range []bool{false, true} {
		s := newSite(t)
		s.Settings.KeepCrawlers = keepCrawlers
		s.put("web1", checks, web1)
		s.put("web2", checks, web2, web1[4:5]) // each got one of a double click
		s.put("standby", checks[1:])
		if overlaps := s.load().Overlaps; len(overlaps) > 0 {
			t.Errorf("found %v", overlaps)
		}
		s.wantLines(3*700 - 1 + 41)

		s.put("web2 again", shuffled(slices.Concat(checks, web2, web1[4:5])))
		s.put("standby again", withCRLF(checks[1:]))
		s.load()
		s.wantLines(3*700 - 1 + 41)
	}
}

// notPageViews returns a request each second: assets, errors, and a crawler's.
func notPageViews(name string, from time.Duration, n int) []string {
	const crawler = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
	lines := traffic(name, from, time.Second, n)
	for i := range lines {
		change := [][2]string{{" HTTP", ".png HTTP"}, {" 200 ", " 404 "}, {browser, crawler}}[i%3]
		lines[i] = strings.Replace(lines[i], change[0], change[1], 1)
	}
	return lines
}

func TestLinesWithoutAPageViewCountOnceWhenTheyComeAgain(t *testing.T) {
	before, after := traffic("a", 20*time.Hour, time.Second, 1500), traffic("c", 22*time.Hour, time.Second, 1500)
	part := slices.Concat(notPageViews("b", 21*time.Hour, 30), healthChecks(21*time.Hour, time.Second, 30))
	pastMidnight := notPageViews("d", 24*time.Hour, 3)
	for name, c := range map[string]struct {
		first, second []string
		want          int
	}{
		"a piece of a log":          {slices.Concat(before, part, after), part, 3060},
		"a piece of one line":       {slices.Concat(before, part, after), part[2:3], 3060},
		"where two exports meet":    {slices.Concat(before, part), slices.Concat(part, after), 3060},
		"the day that a log enters": {slices.Concat(after, pastMidnight), slices.Concat(before, after, pastMidnight), 3003},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.put("other server", traffic("e", 20*time.Hour, 10*time.Second, 1500))
			s.put("first", c.first)
			s.load()
			s.put("second", c.second)
			s.load()
			s.wantLines(1500 + c.want)

			atOnce := newSite(t)
			atOnce.Inputs = s.Inputs
			atOnce.Settings.KeepCrawlers = true
			atOnce.load()
			atOnce.wantLines(1500 + c.want)
		})
	}
}

func TestServersWithoutPageViewsCountInFull(t *testing.T) {
	checks := slices.Concat(healthChecks(10*time.Hour, time.Second, 300), traffic("healthz", 10*time.Hour, time.Second, 300))
	for i := range checks {
		checks[i] = strings.Replace(checks[i], "GET", "HEAD", 1)
	}
	static1, static2 := notPageViews("a", 10*time.Hour, 8), notPageViews("b", 10*time.Hour, 8)
	s := newSite(t)
	s.put("static1", checks, static1)
	s.put("static2", checks, static2, static1[:1]) // each got one of a double click
	s.put("standby", checks[1:])
	s.load()
	s.wantLines(3*600 - 1 + 17)
}

// The files are X and Y, and X and Z. X counts once only if nine in ten of a file's page views, in the period that both cover, are shared.
func TestOneLogJoinedToTwoOthers(t *testing.T) {
	x, y := traffic("x", 10*time.Hour, time.Second, 400), traffic("y", 11*time.Hour, time.Second, 400)
	for zBegins, want := range map[time.Duration]int{9 * time.Hour: 1200, 12 * time.Hour: 1200, 35 * time.Hour: 1200, 11 * time.Hour: 1600} {
		s := newSite(t)
		s.put("xy", x, y)
		s.put("xz", x, traffic("z", zBegins, time.Second, 400))
		s.load()
		s.wantLines(want)
	}
}

func TestRepeatsCountAgainOnceFilesTurnOutToDiffer(t *testing.T) {
	start := traffic("same", 10*time.Hour, time.Second, 2)
	s := newSite(t)
	s.put("web1", healthChecks(9*time.Hour, 0, 1), start)
	s.put("web2", start)
	s.load()
	s.wantLines(3)
	s.put("web1", healthChecks(9*time.Hour, 0, 1), start, traffic("a", 11*time.Hour, time.Second, 10))
	s.put("web2", start, traffic("b", 11*time.Hour, time.Second, 10))
	s.load()
	s.wantLines(25)
}

func TestARebuildKeepsOverlapsCountedOnce(t *testing.T) {
	lines := traffic("a", 22*time.Hour, time.Minute, 240)
	s := newSite(t)
	s.put("first", lines[:200])
	s.put("second", lines[100:])
	s.load()
	s.Inputs = nil
	s.Rebuild = true
	s.Settings.Timezone = "Asia/Tokyo"
	s.Settings.ExcludeRequest = []string{"^/a"}
	s.load()
	s.wantLines(240)
}

func TestAFileThatCountsAgainAfterARebuildHasItsNewDays(t *testing.T) {
	lines := traffic("a", 22*time.Hour, time.Minute, 40)
	s := newSite(t)
	s.put("access.log", lines[:20])
	s.put("copy", lines[:20])
	s.load()
	s.put("access.log", lines)
	s.load()
	s.Rebuild = true
	s.Settings.Timezone = "Asia/Tokyo" // where it is the next day
	s.load()
	_, err := coordinator.ForgetFiles(t.Context(), environment(), s.Output, []string{"access.log"}, s.Lock)
	must(t, err)
	s.wantRowsOf(lines[:20])
}

func TestAnEditIsLeftOutUntilItIsReplaced(t *testing.T) {
	lines := traffic("a", 10*time.Hour, time.Second, 2000)
	for _, changed := range []int{0, 1000, 1999} {
		s := newSite(t)
		s.put("other.log", traffic("b", time.Hour, 0, 1))
		s.put("access.log", lines)
		s.load()
		edited := slices.Clone(lines)
		edited[changed] = strings.Replace(edited[changed], "/a/", "/z/", 1)
		s.put("access.log", edited)
		if leftOut := run(t, environment(), s.RunOptions).FilesLeftOut; len(leftOut) != 1 {
			t.Fatalf("after an edit of line %d, the files left out are %v", changed, leftOut)
		}
		s.ChangedFiles = reconcile.ReplaceChanged
		if replaced := s.load().FilesReplaced; len(replaced) != 1 || replaced[0].Lines != 2000 {
			t.Errorf("replaced %v", replaced)
		}
		s.wantRowsOf(traffic("b", time.Hour, 0, 1), edited)
	}
}

func TestManyFilesThatBeginAlikeCountInFull(t *testing.T) {
	const files = 300
	checks := healthChecks(10*time.Hour, time.Second, 60)
	s := newSite(t)
	for round := range 2 {
		for i := range files {
			s.put(fmt.Sprint(round, "-", i), checks, traffic(fmt.Sprint(round, "-", i), 11*time.Hour, time.Second, 1+i%2))
		}
		s.load()
	}
	s.wantLines(2 * files * (60*2 + 3) / 2)
}

func TestManyFilesWithOneLongHeaderAreEachOpenedAtMostTwice(t *testing.T) {
	const files = 100
	header := []string{"user_id,time,url," + strings.Repeat("x", 6000) + "\n"}
	s := newSite(t)
	var recorder storetest.Recorder
	for round := range 2 {
		for i := range files {
			s.put(fmt.Sprint(round, "-", i, ".csv"), header, []string{fmt.Sprintf("u%d-%d,2024-03-05 10:00:00,/a,\n", round, i)})
		}
		run(t, environment(recorder.Wrap), s.RunOptions)
	}
	s.wantLines(2 * files)
	reads := 0
	for _, op := range recorder.Ops("", "") {
		if op.Name == "Read" && strings.HasSuffix(op.Key, ".csv") {
			reads++
		}
	}
	// A file of the second round is opened to be recognized, and then to be read.
	if reads != 3*files {
		t.Errorf("the files were opened %d times, want %d", reads, 3*files)
	}
}
