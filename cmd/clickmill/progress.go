package main

import (
	"os"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/clickmill/clickmill/coordinator"
)

type progress interface {
	coordinator.Progress
	close()
}

func (c *console) newProgress(log hclog.Logger) progress {
	if file, isFile := c.stderr.(*os.File); isFile && term.IsTerminal(int(file.Fd())) && !c.flags.LogJSON {
		return &bars{all: mpb.New(mpb.WithOutput(file), mpb.WithWidth(40))}
	}
	return &logLines{log: log}
}

// bars show progress on a terminal.
type bars struct {
	all     *mpb.Progress
	current *mpb.Bar
}

func (b *bars) Phase(name string, tasks int) {
	b.current = b.all.AddBar(int64(tasks),
		mpb.PrependDecorators(decor.Name(name, decor.WC{W: 11, C: decor.DindentRight})),
		mpb.AppendDecorators(decor.CountersNoUnit("%d/%d tasks "), decor.Elapsed(decor.ET_STYLE_GO)))
}

func (b *bars) Done(tasks int) { b.current.SetCurrent(int64(tasks)) }

func (b *bars) close() {
	if b.current != nil {
		b.current.Abort(false) // unless it is complete
	}
	b.all.Wait()
}

// logLines show progress in a log.
type logLines struct {
	log    hclog.Logger
	phase  string
	tasks  int
	logged time.Time
}

const logInterval = 5 * time.Second

func (l *logLines) Phase(name string, tasks int) {
	l.phase, l.tasks, l.logged = name, tasks, time.Now()
	l.log.Info("phase begins", "phase", name, "tasks", tasks)
}

func (l *logLines) Done(tasks int) {
	if time.Since(l.logged) >= logInterval {
		l.logged = time.Now()
		l.log.Info("progress", "phase", l.phase, "tasks_done", tasks, "tasks", l.tasks)
	}
}

func (*logLines) close() {}
