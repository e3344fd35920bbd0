package main

import (
	"time"

	"github.com/clickmill/clickmill/coordinator"
	"github.com/clickmill/clickmill/coordinator/kubernetes"
	"github.com/clickmill/clickmill/internal/model"
)

type executorFlags struct {
	Executor string `group:"Tuning" enum:"local,kubernetes" default:"local" help:"Where tasks run: local, or kubernetes, as a Job for each phase."`

	Image           string        `group:"Kubernetes" name:"k8s-image" placeholder:"IMAGE" help:"The workers' image, of this version of clickmill. Default: the pod template's."`
	Namespace       string        `group:"Kubernetes" name:"k8s-namespace" placeholder:"NS" help:"Default: the kubeconfig's, or this pod's."`
	PodTemplate     string        `group:"Kubernetes" name:"k8s-pod-template" placeholder:"FILE" help:"A worker's Pod, in YAML: its secrets, volumes, service account, resources and nodes."`
	StuckTimeout    time.Duration `group:"Kubernetes" name:"k8s-stuck-timeout" default:"10m" help:"Give up on a Job that has had no running pod for this long; 0 is never."`
	ProgressTimeout time.Duration `group:"Kubernetes" name:"k8s-progress-timeout" default:"1h" help:"Replace a Job that has finished no task for this long; 0 is never."`
}

// executor returns nil for the local one, which is the default.
func (f *executorFlags) executor(c *console, env coordinator.Environment, memory byteSize) (coordinator.Executor, error) {
	if f.Executor == "local" {
		if f.Image+f.Namespace+f.PodTemplate != "" {
			env.Log.Warn("the --k8s flags have no effect without --executor kubernetes")
		}
		return nil, nil
	}
	if f.StuckTimeout < 0 {
		return nil, model.Refusef("--k8s-stuck-timeout %v is negative: 0 waits for ever", f.StuckTimeout)
	}
	if f.ProgressTimeout < 0 {
		return nil, model.Refusef("--k8s-progress-timeout %v is negative: 0 waits for ever", f.ProgressTimeout)
	}
	options := kubernetes.Options{Image: f.Image, Namespace: f.Namespace, PodTemplate: f.PodTemplate, StuckTimeout: f.StuckTimeout}
	cluster, err := kubernetes.Connect(c.ctx, options, env.Log)
	if err != nil {
		return nil, err
	}
	return &kubernetes.Executor{
		Open:            env.Open,
		Cluster:         cluster,
		Log:             env.Log,
		Workers:         env.Resources.Workers,
		Memory:          int(memory),
		ProgressTimeout: f.ProgressTimeout,
	}, nil
}
