package kubernetes

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

type pod struct {
	Metadata struct {
		Name, UID         string
		Annotations       map[string]string
		DeletionTimestamp time.Time
	}
	Status struct {
		Phase, Reason, Message                   string
		Conditions                               []condition
		InitContainerStatuses, ContainerStatuses []containerStatus
	}
}

type containerStatus struct {
	Name  string
	State struct {
		Waiting    struct{ Reason, Message string }
		Terminated struct {
			ExitCode        int
			Reason, Message string
		}
	}
}

func (c *Cluster) pods(ctx context.Context, selectors url.Values) ([]pod, error) {
	var list struct{ Items []pod }
	err := c.api.call(ctx, http.MethodGet, c.corePath("pods"), selectors, nil, &list)
	return list.Items, err
}

func (p *pod) containers() []containerStatus {
	return slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses)
}

// obstacle says what keeps a pending pod from starting, if anything does.
func (p *pod) obstacle() (reason, message string) {
	for _, c := range p.Status.Conditions {
		if c.Type == "PodScheduled" && c.Status == "False" {
			return c.Reason, c.Message
		}
	}
	for _, c := range p.containers() {
		if waiting := c.State.Waiting; !slices.Contains([]string{"", "ContainerCreating", "PodInitializing"}, waiting.Reason) {
			return waiting.Reason, waiting.Message
		}
	}
	return "", ""
}

// ending returns the exit code of a failed pod's worker, and says why the pod failed.
func (p *pod) ending(worker string) (exitCode int, cause string) {
	var causes []string
	if p.Status.Reason != "" {
		causes = append(causes, p.Status.Reason+": "+p.Status.Message)
	}
	for _, c := range p.containers() {
		end := c.State.Terminated
		if end.ExitCode == 0 {
			continue
		}
		if c.Name == worker {
			exitCode = end.ExitCode
		}
		cause := fmt.Sprintf("%s exited with code %d", c.Name, end.ExitCode)
		if end.Reason == "OOMKilled" {
			cause += " (OOMKilled: raise its memory limit, or lower --memory)"
		}
		if lastWords := strings.TrimSpace(end.Message); lastWords != "" {
			cause += ": " + lastWords
		}
		causes = append(causes, cause)
	}
	return exitCode, strings.Join(causes, "; ")
}

// A Failure is a Job that Kubernetes has given up on.
type Failure struct {
	Job     string
	Pod     string // the one that failed it; empty if it is gone
	Index   int    // of Pod
	Refused bool   // whether the worker said that no retry would help
	Cause   string
}

func (f *Failure) Error() string {
	if f.Pod == "" {
		return fmt.Sprintf("Job %s failed: %s", f.Job, f.Cause)
	}
	return fmt.Sprintf("Job %s failed in pod %s: %s", f.Job, f.Pod, f.Cause)
}

// failure finds the pod that failed the Job: one that refused its work, or else
// the one whose index had failed most often. The others were only stopped with the Job.
func (w *watcher) failure(verdict condition, pods []pod) *Failure {
	failure := &Failure{Job: w.job.Name, Cause: verdict.Message}
	mostFailures := -1
	for _, p := range pods {
		if p.Status.Phase != "Failed" || !p.Metadata.DeletionTimestamp.IsZero() {
			continue
		}
		index, _ := strconv.Atoi(p.Metadata.Annotations["batch.kubernetes.io/job-completion-index"])
		failures, _ := strconv.Atoi(p.Metadata.Annotations["batch.kubernetes.io/job-index-failure-count"])
		exitCode, cause := p.ending(w.template.workerName())
		candidate := &Failure{w.job.Name, p.Metadata.Name, index, exitCode == exitRefused, cause}
		if candidate.Refused {
			return candidate
		}
		if failures > mostFailures {
			failure, mostFailures = candidate, failures
		}
	}
	return failure
}
