package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
	"text/tabwriter"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/alecthomas/kong"
	"github.com/hashicorp/go-hclog"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/source"
	"github.com/clickmill/clickmill/internal/store"
	"github.com/clickmill/clickmill/internal/warehouse"
	"github.com/clickmill/clickmill/worker"
)

type globalFlags struct {
	Version kong.VersionFlag `help:"Print the version."`
	Config  string           `placeholder:"FILE" help:"A YAML file of flags and their values."`
	LogJSON bool             `name:"log-json" help:"Write progress and errors as JSON lines."`

	S3InstanceRole  bool   `group:"S3" name:"s3-instance-role" help:"Let S3 credentials come from the EC2 metadata service."`
	S3SSE           string `group:"S3" name:"s3-sse" placeholder:"KIND" help:"Encrypt new objects with AES256 or aws:kms. Default: as the bucket says."`
	S3KMSKey        string `group:"S3" name:"s3-kms-key" placeholder:"KEY" help:"Encrypt new objects with this KMS key: its id, alias or ARN."`
	S3RequesterPays bool   `group:"S3" name:"s3-requester-pays" help:"Accept the charges of buckets whose requester pays."`
}

type resourceFlags struct {
	Workers int      `group:"Tuning" placeholder:"N" help:"Tasks at once; with Kubernetes, pods. Default: the cores available."`
	Memory  byteSize `group:"Tuning" placeholder:"SIZE" help:"The most that a process takes, such as 512MiB. Default: half of the machine's, at most 512MiB a core."`
}

// A console is what a command runs with.
type console struct {
	ctx            context.Context
	flags          *globalFlags
	stdout, stderr io.Writer
}

func (c *console) logger() hclog.Logger {
	return hclog.New(&hclog.LoggerOptions{Name: "clickmill", Output: lineWriter{c.stderr}, JSONFormat: c.flags.LogJSON})
}

// environment returns what the coordinator works with. It also sets the memory limit of this process.
func (c *console) environment(flags resourceFlags) (coordinator.Environment, error) {
	options := store.Options{
		WorkPrefix:    warehouse.StatePrefix,
		InstanceRole:  c.flags.S3InstanceRole,
		SSE:           c.flags.S3SSE,
		KMSKey:        c.flags.S3KMSKey,
		RequesterPays: c.flags.S3RequesterPays,
	}
	env := coordinator.Environment{Open: source.Stores(options), Store: options, Log: c.logger(), OpenCatalog: catalogs(options)}
	env.Resources = worker.Resources{Workers: flags.Workers, Memory: int(flags.Memory)}
	if flags.Workers < 0 {
		return env, model.Refusef("--workers %d is not a number of workers", flags.Workers)
	}
	if flags.Workers == 0 {
		env.Resources.Workers = runtime.GOMAXPROCS(0)
	}
	if flags.Memory == 0 {
		env.Resources.Memory = defaultMemory()
	} else if flags.Memory < worker.MinMemory {
		env.Log.Warn("--memory is below 256MiB, so the process may take more than that")
	}
	env.LimitHeap = func(bytes int64) { debug.SetMemoryLimit(bytes) }
	env.LimitHeap(env.Resources.HeapLimit())
	return env, nil
}

func defaultMemory() int {
	memory := uint64(runtime.GOMAXPROCS(0)) * (512 << 20)
	for _, available := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if limit, err := available(); err == nil { // there may be none
			memory = min(memory, limit/2)
		}
	}
	return max(int(memory), worker.MinMemory)
}

// causeOf returns the signal in place of an error that it has caused.
func (c *console) causeOf(err error) error {
	if err != nil && c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	return err
}

func (c *console) fail(err error) {
	if c.flags.LogJSON {
		c.logger().Error(err.Error())
	} else {
		fmt.Fprintf(lineWriter{c.stderr}, "clickmill: %v\n", err)
	}
}

// show prints a value as JSON, or has describe print it for people, with tabs between columns.
// For people, it first escapes the strings in the value, so describe must print no outside text but those.
func (c *console) show(asJSON bool, value any, describe func(io.Writer)) error {
	if asJSON {
		encoder := json.NewEncoder(c.stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
	escapeStrings(reflect.ValueOf(value))
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	describe(columns)
	_ = columns.Flush() // to memory
	_, err := io.WriteString(c.stdout, text.String())
	return err
}
