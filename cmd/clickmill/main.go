// Clickmill turns raw web and app logs into Hive clickstream tables.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // so that --timezone means the same on every machine

	"github.com/alecthomas/kong"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/worker"
)

type commandLine struct {
	globalFlags

	Run     runCommand     `cmd:"" help:"Read what is new in the logs, and publish the tables."`
	Preview previewCommand `cmd:"" help:"Show the format of logs, and their first lines as parsed."`
	DDL     ddlCommand     `cmd:"" name:"ddl" help:"Print the DDL for Hive, Spark, Trino, Athena or DuckDB."`
	Status  statusCommand  `cmd:"" help:"Show what a warehouse holds."`
	Report  reportCommand  `cmd:"" help:"Report traffic, page flows, exits and funnels over a range of days."`
	Prune   pruneCommand   `cmd:"" help:"Delete the days before a date."`
	Forget  forgetCommand  `cmd:"" help:"Erase people, withdraw a file that was loaded by mistake, or dismiss one that was left out."`
	Worker  workerCommand  `cmd:"" help:"Run one index of one phase. The Kubernetes executor starts it."`
}

// The exit codes, besides 128 and the number of a signal.
const (
	exitFailed  = 1
	exitRefused = 2
	exitHeld    = 3
	exitLeftOut = 4
)

// The errors of a run that has published what it could.
var (
	errLeftOut     = errors.New("some files were left out")
	errDamagedDays = errors.New("some days are damaged")
)

// A stopped is the signal that ended the program's context.
type stopped syscall.Signal

func (s stopped) Error() string {
	return fmt.Sprintf("stopped by a signal (%v); the same command again finishes the job", syscall.Signal(s))
}

func main() {
	guardAgainstCrashes()
	ctx, stop := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	go func() {
		received := <-signals
		stop(stopped(received.(syscall.Signal)))
		signal.Stop(signals) // a second one kills
	}()
	os.Exit(execute(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func newParser(line *commandLine, stdout, stderr io.Writer) *kong.Kong {
	return kong.Must(line,
		kong.Name("clickmill"),
		kong.Description("Turns raw web and app logs into Hive clickstream tables, in a folder or on S3.\n\n"+
			"Every flag can also come from CLICKMILL_<FLAG> or from --config."),
		kong.Writers(stdout, stderr),
		kong.Vars(defaultSettings()), kong.Vars(reportDefaults), kong.Vars{"version": "clickmill " + worker.Version()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
	)
}

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) (exitCode int) {
	var line commandLine
	if len(args) == 0 {
		args = []string{"--help"}
	}
	c := &console{ctx: ctx, flags: &line.globalFlags, stdout: &escapingWriter{to: stdout}, stderr: stderr}
	command, err := newParser(&line, stdout, stderr).Parse(args)
	if err != nil {
		err = model.Refusef("%w (see clickmill --help)", err)
	} else {
		err = runParsed(command, c)
	}
	err = c.causeOf(err)
	if err != nil {
		c.fail(err)
	}
	return exitCodeOf(err)
}

func runParsed(command *kong.Context, c *console) (err error) {
	defer model.CatchPanic(&err)
	return command.Run(c)
}

func exitCodeOf(err error) int {
	number, signalled := errors.AsType[stopped](err)
	switch {
	case err == nil:
		return 0
	case signalled:
		return 128 + int(number)
	case errors.Is(err, errLeftOut), errors.Is(err, errDamagedDays):
		return exitLeftOut
	case errors.Is(err, warehouse.ErrHeld):
		return exitHeld
	case model.IsRefusal(err):
		return exitRefused
	default:
		return exitFailed
	}
}
