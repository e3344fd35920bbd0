package rig

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"testing"
	"time"
)

// PlayNode stands in for the scheduler and the kubelet of a namespace until the
// test ends. It calls play, in a goroutine, for each new pod.
func (k *Kubernetes) PlayNode(t *testing.T, namespace string, play func(*Pod)) {
	scratch := t.TempDir()
	var playing sync.WaitGroup
	t.Cleanup(playing.Wait)
	playing.Go(func() {
		stops := map[string]context.CancelFunc{} // by pod name
		for ticks := time.Tick(100 * time.Millisecond); t.Context().Err() == nil; <-ticks {
			var pods struct{ Items []*Pod }
			if err := k.Call(http.MethodGet, "/api/v1/namespaces/"+namespace+"/pods", nil, &pods); err != nil {
				t.Error(err)
				return
			}
			live := map[string]bool{}
			for _, pod := range pods.Items {
				name := pod.Metadata.Name
				live[name] = pod.Metadata.DeletionTimestamp.IsZero()
				if stops[name] == nil {
					pod.t = t
					pod.cluster = k
					pod.scratch = scratch
					pod.alive, stops[name] = context.WithCancel(t.Context())
					playing.Go(func() { play(pod) })
				}
			}
			for name, stop := range stops {
				if !live[name] {
					stop()
				}
			}
		}
	})
}

// A Pod is one that the test's node has been given.
type Pod struct {
	Metadata struct {
		Name, Namespace     string
		Labels, Annotations map[string]string
		DeletionTimestamp   time.Time
	}
	Spec struct {
		ServiceAccountName           string
		AutomountServiceAccountToken bool
		Containers                   []containerSpec
		Volumes                      []struct {
			Name      string
			ConfigMap struct{ Name string }
			HostPath  struct{ Path string }
		}
	}

	t       *testing.T
	cluster *Kubernetes
	scratch string
	alive   context.Context // ends when the pod is deleted
}

// Index is the pod's index in its Job.
func (p *Pod) Index() string {
	return p.Metadata.Annotations["batch.kubernetes.io/job-completion-index"]
}

// Run runs the pod's container to its end, and reports that.
func (p *Pod) Run(env ...string) Exit {
	exit := p.Start(env...).Wait()
	p.Report(exit)
	return exit
}

// Report tells the control plane how the pod's container ended.
func (p *Pod) Report(exit Exit) {
	// The Job controller counts its back-off from finishedAt, so an early one skips the wait.
	end := object{"exitCode": exit.Code, "reason": "Completed", "finishedAt": time.Now().Add(-time.Hour)}
	status := object{"phase": "Succeeded"}
	if exit.Code != 0 {
		status["phase"] = "Failed"
		end["reason"] = "Error"
		if p.Spec.Containers[0].TerminationMessagePolicy == "FallbackToLogsOnError" {
			end["message"] = exit.Log[max(0, len(exit.Log)-2048):]
		}
	}
	if exit.Evicted {
		status["reason"] = "Evicted"
		status["message"] = "The node was low on resource: ephemeral-storage."
		status["conditions"] = []object{{"type": "DisruptionTarget", "status": "True", "reason": "TerminationByKubelet"}}
	}
	p.setStatus(status, object{"terminated": end})
}

// ReportBesideSidecar tells the control plane that the pod's container has exited, and that an injected one runs on.
func (p *Pod) ReportBesideSidecar(exit Exit) {
	sidecar := object{"name": "sidecar", "image": "sidecar", "state": object{"running": object{}}}
	p.setStatus(object{"phase": "Running"}, object{"terminated": object{"exitCode": exit.Code, "message": exit.Log}}, sidecar)
}

// Hang reports that the pod's container runs, and starts nothing.
func (p *Pod) Hang() {
	p.setStatus(object{"phase": "Running"}, object{"running": object{}})
}

// LoseNode leaves the pod as a dead node does: bound to it, Running, and deleted, with no kubelet to say that it has stopped.
func (p *Pod) LoseNode() {
	path := p.path("pods", p.Metadata.Name)
	binding := object{"metadata": object{"name": p.Metadata.Name}, "target": object{"kind": "Node", "name": "dead-node"}}
	p.check(p.cluster.Call(http.MethodPost, path+"/binding", binding, nil))
	p.Hang()
	p.check(p.cluster.Call(http.MethodDelete, path+"?gracePeriodSeconds=1", nil, nil))
}

// Stall reports that the pod's container can't start.
func (p *Pod) Stall(reason, message string) {
	p.setStatus(object{"phase": "Pending"}, object{"waiting": object{"reason": reason, "message": message}})
}

func (p *Pod) setStatus(status, containerState object, otherContainers ...object) {
	container := p.Spec.Containers[0]
	status["containerStatuses"] = append([]object{{"name": container.Name, "image": container.Image, "state": containerState}}, otherContainers...)
	err := p.cluster.Call(http.MethodPatch, p.path("pods", p.Metadata.Name)+"/status", object{"status": status}, nil)
	if err != nil && !errors.Is(err, errNoSuchObject) {
		p.t.Error(err)
	}
}

func (p *Pod) path(resource, name string) string {
	return "/api/v1/namespaces/" + p.Metadata.Namespace + "/" + resource + "/" + name
}

// check fails the test, which goes on: pods are played outside its goroutine.
func (p *Pod) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Errorf("pod %s: %v", p.Metadata.Name, err)
	}
}
