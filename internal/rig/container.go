package rig

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

type containerSpec struct {
	Name, Image, TerminationMessagePolicy string
	Command, Args                         []string
	EnvFrom                               []struct{ SecretRef struct{ Name string } }
	Env                                   []struct {
		Name, Value string
		ValueFrom   struct {
			FieldRef     struct{ FieldPath string }
			SecretKeyRef struct{ Name, Key string }
		}
	}
	VolumeMounts []struct{ Name, MountPath string }
	Resources    struct{ Limits struct{ CPU string } }
}

// A Container is a pod's first container, run as a plain process.
type Container struct {
	cmd *exec.Cmd
	log bytes.Buffer
}

// An Exit is how a container ended.
type Exit struct {
	Code    int
	Log     string // stdout and stderr
	Evicted bool   // set by a test that plays an eviction
}

// Start starts the pod's container, with only the environment that its spec gives,
// and env. Its volumes are folders, whose paths replace the mount paths in its
// arguments and variables. It gets SIGTERM when the pod is deleted.
func (p *Pod) Start(env ...string) *Container {
	spec := p.Spec.Containers[0]
	resolve := strings.NewReplacer(append(p.mountVolumes(), "$$", "$")...).Replace
	var args []string
	for _, arg := range slices.Concat(spec.Command, spec.Args) {
		args = append(args, resolve(arg))
	}
	c := &Container{cmd: exec.CommandContext(p.alive, filepath.Join(p.cluster.Image, args[0]), args[1:]...)}
	c.cmd.Env = append(p.environment(resolve), env...)
	c.cmd.Stdout = &c.log
	c.cmd.Stderr = &c.log
	c.cmd.Cancel = func() error { return c.cmd.Process.Signal(syscall.SIGTERM) }
	c.cmd.WaitDelay = 30 * time.Second
	p.setStatus(object{"phase": "Running"}, object{"running": object{}})
	p.check(c.cmd.Start())
	return c
}

// Signal signals the container's process, if it is still running.
func (c *Container) Signal(signal os.Signal) { _ = c.cmd.Process.Signal(signal) }

// Wait waits for the container's end.
func (c *Container) Wait() Exit {
	err := c.cmd.Wait()
	if c.cmd.ProcessState == nil {
		return Exit{Code: 128, Log: err.Error()}
	}
	exit := Exit{Code: c.cmd.ProcessState.ExitCode(), Log: c.log.String()}
	if status := c.cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		exit.Code = 128 + int(status.Signal())
	}
	return exit
}

// mountVolumes returns pairs of a mount path and the folder that stands for it.
func (p *Pod) mountVolumes() []string {
	folders := map[string]string{}
	for _, volume := range p.Spec.Volumes {
		folder := cmp.Or(volume.HostPath.Path, filepath.Join(p.scratch, p.Metadata.Name, volume.Name))
		folders[volume.Name] = folder
		p.check(os.MkdirAll(folder, 0o750))
		if volume.ConfigMap.Name == "" {
			continue
		}
		var configMap struct{ Data map[string]string }
		p.check(p.cluster.Call(http.MethodGet, p.path("configmaps", volume.ConfigMap.Name), nil, &configMap))
		for name, text := range configMap.Data {
			p.check(os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
		}
	}
	var pairs []string
	for _, mount := range p.Spec.Containers[0].VolumeMounts {
		pairs = append(pairs, mount.MountPath, folders[mount.Name])
	}
	return pairs
}

func (p *Pod) environment(resolve func(string) string) []string {
	spec := p.Spec.Containers[0]
	// GOMAXPROCS stands for the cgroup's CPU limit.
	env := []string{"HOSTNAME=" + p.Metadata.Name, "KUBERNETES_SERVICE_HOST=127.0.0.1", "GOMAXPROCS=" + spec.Resources.Limits.CPU}
	if p.Spec.AutomountServiceAccountToken {
		// A process has no mount of its own for the token, so it comes in a kubeconfig.
		kubeconfig, err := p.cluster.KubeconfigOf(p.Metadata.Namespace, p.Spec.ServiceAccountName)
		p.check(err)
		env = append(env, "KUBECONFIG="+kubeconfig)
	}
	for _, source := range spec.EnvFrom {
		for name, value := range p.secret(source.SecretRef.Name) {
			env = append(env, name+"="+string(value))
		}
	}
	fields := map[string]string{}
	for name, value := range p.Metadata.Labels {
		fields[fmt.Sprintf("metadata.labels['%s']", name)] = value
	}
	for _, variable := range spec.Env {
		value := cmp.Or(resolve(variable.Value), fields[variable.ValueFrom.FieldRef.FieldPath])
		if ref := variable.ValueFrom.SecretKeyRef; ref.Name != "" {
			value = string(p.secret(ref.Name)[ref.Key])
		}
		env = append(env, variable.Name+"="+value)
	}
	return env
}

func (p *Pod) secret(name string) map[string][]byte {
	var secret struct{ Data map[string][]byte }
	p.check(p.cluster.Call(http.MethodGet, p.path("secrets", name), nil, &secret))
	return secret.Data
}
