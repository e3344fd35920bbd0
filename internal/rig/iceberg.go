package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// chdbVersion is that of ClickHouse's npm package.
const chdbVersion = "3.4.0"

// ClickHouseModules returns the NODE_PATH under which Node finds chdb, the embedded ClickHouse.
func ClickHouseModules(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(Tools(t), "chdb-"+chdbVersion)
	defer lock(t, dir)()
	if !exists(filepath.Join(dir, "package-lock.json")) {
		must(t, run(exec.Command(Debian(t, "npm", "npm"), "install", "--prefix", dir, "chdb@"+chdbVersion)))
	}
	return filepath.Join(dir, "node_modules")
}

// PyIceberg returns a command that runs a Python script, which may import pyiceberg.
func PyIceberg(t testing.TB, script string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(filepath.Join(Conda(t, "pyiceberg"), "bin", "python"), append([]string{"-c", script}, args...)...)
	cmd.Env = append(os.Environ(), "AWS_EC2_METADATA_DISABLED=true")
	return cmd
}
