// Package rig gives integration tests real programs: it installs them on
// demand, runs them on loopback, and stops them when the test ends. A program
// that can't be had fails the test.
//
// Package processes, below it, runs a job on worker processes without a cluster.
package rig

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// condaPackages pins every conda-forge package that tests use.
var condaPackages = map[string]struct {
	version string
	with    []string // optional packages that it needs
	noDeps  bool     // its dependencies are large, and it needs only the machine's Java
}{
	"duckdb-cli":        {version: "1.5.1"},
	"etcd":              {version: "3.4.16"},
	"kubernetes-client": {version: "1.34.3"},
	"kubernetes-helm":   {version: "4.2.0"},
	"kubernetes-server": {version: "1.34.3"},
	"minio-server":      {version: "2025.01.20.14.49.07"},
	"pyiceberg":         {version: "0.11.1", with: []string{"pyarrow"}},
	"moto":              {version: "5.1.22"},
	"pyspark":           {version: "4.1.2", noDeps: true},
	"seaweedfs":         {version: "4.18"},
	"trino-server":      {version: "434", noDeps: true},
}

// Conda returns the folder that holds a conda-forge package. Its programs are in bin below it.
func Conda(t testing.TB, name string) string {
	t.Helper()
	pin, ok := condaPackages[name]
	if !ok {
		t.Fatalf("pin a version of %s in condaPackages", name)
	}
	dir := filepath.Join(Tools(t), name+"-"+pin.version)
	installed := filepath.Join(dir, ".installed")
	if exists(installed) {
		return dir
	}
	defer lock(t, dir)()
	if exists(installed) {
		return dir
	}
	must(t, os.RemoveAll(dir)) // what an interrupted install left
	install := exec.Command("micromamba", "create", "--yes", "--quiet", "--prefix", dir,
		"--override-channels", "--channel", "conda-forge", name+"="+pin.version)
	install.Args = append(install.Args, pin.with...)
	if pin.noDeps {
		install.Args = append(install.Args, "--no-deps")
	}
	must(t, run(install))
	must(t, os.WriteFile(installed, nil, 0o666))
	return dir
}

// Debian returns the path of a program, and installs the Debian packages that bring it if it is missing.
func Debian(t testing.TB, program string, packages ...string) string {
	t.Helper()
	defer lock(t, filepath.Join(Tools(t), "apt"))()
	if path, err := findProgram(program); err == nil {
		return path
	}
	must(t, aptGet("update"))
	must(t, aptGet(append([]string{"install", "--yes", "--no-install-recommends"}, packages...)...))
	path, err := findProgram(program)
	must(t, err)
	return path
}

func findProgram(name string) (string, error) {
	if path, err := exec.LookPath(filepath.Join("/usr/sbin", name)); err == nil { // only root has it on PATH
		return path, nil
	}
	return exec.LookPath(name)
}

func aptGet(args ...string) error {
	args = append([]string{"env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-o", "DPkg::Lock::Timeout=300"}, args...)
	if os.Geteuid() != 0 {
		args = append([]string{"sudo", "--non-interactive"}, args...)
	}
	return run(exec.Command(args[0], args[1:]...))
}

var built sync.Map

// Program returns the path of one of the project's programs, such as bench/genlog. It builds each once for all tests.
func Program(t testing.TB, folder string) string {
	t.Helper()
	binary := filepath.Join(Root(t), "bin", "test", path.Base(folder))
	defer lock(t, binary)()
	if _, done := built.Load(folder); !done {
		build := exec.Command("go", "build", "-o", binary, "./"+folder)
		build.Dir = Root(t)
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		must(t, run(build))
		built.Store(folder, nil)
	}
	return binary
}

// Clickmill returns the path of the clickmill binary.
func Clickmill(t testing.TB) string { return Program(t, "cmd/clickmill") }

// Genlog writes made-up logs into dir, and returns that. See bench/genlog for the flags.
func Genlog(t testing.TB, dir, flags string) string {
	t.Helper()
	must(t, run(exec.Command(Program(t, "bench/genlog"), append([]string{"-out", dir}, strings.Fields(flags)...)...)))
	return dir
}

// DuckDB returns the path of DuckDB's command.
func DuckDB(t testing.TB) string { return filepath.Join(Conda(t, "duckdb-cli"), "bin", "duckdb") }

// Reference returns a command of bench/reference, with DuckDB at hand.
func Reference(t testing.TB, args ...string) *exec.Cmd {
	cmd := exec.Command(Program(t, "bench/reference"), args...)
	cmd.Env = append(os.Environ(), "DUCKDB="+DuckDB(t))
	return cmd
}

var goMod = sync.OnceValues(func() ([]byte, error) { return exec.Command("go", "env", "GOMOD").Output() })

// Root returns the top folder of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	path, err := goMod()
	must(t, err)
	return filepath.Dir(strings.TrimSpace(string(path)))
}

// Tools returns the folder that programs are installed in: $CLICKMILL_TOOLS, or .tools in the checkout.
func Tools(t testing.TB) string {
	t.Helper()
	dir := cmp.Or(os.Getenv("CLICKMILL_TOOLS"), ".tools")
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(Root(t), dir)
}

// lock keeps other tests, in any process, from making path at the same time.
func lock(t testing.TB, path string) (unlock func()) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	file := flock.New(path + ".lock")
	must(t, file.Lock())
	return func() { _ = file.Unlock() }
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func run(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
