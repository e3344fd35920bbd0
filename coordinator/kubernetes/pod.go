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

// The numbers that the Job controller writes on each pod. The counts are of the earlier pods of its index.
const (
	indexAnnotation     = "batch.kubernetes.io/job-completion-index"
	failuresAnnotation  = "batch.kubernetes.io/job-index-failure-count"
	evictionsAnnotation = "batch.kubernetes.io/job-index-ignored-failure-count"
)

type pod struct {
	Metadata struct {
		Name, UID                  string
		Annotations                map[string]string
		DeletionTimestamp          time.Time
		DeletionGracePeriodSeconds int
	}
	Spec   struct{ NodeName string }
	Status struct {
		Phase, Reason, Message                   string
		Conditions                               []condition
		InitContainerStatuses, ContainerStatuses []containerStatus
	}
}

type condition struct{ Type, Status, Reason, Message string }

type containerStatus struct {
	Name  string
	State struct {
		Waiting    struct{ Reason, Message string }
		Terminated *struct { // nil until the container has exited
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

// annotation returns a number from the pod's annotations, or 0 if it has none of that name.
func (p *pod) annotation(name string) int {
	number, _ := strconv.Atoi(p.Metadata.Annotations[name])
	return number
}

func (p *pod) isTerminating() bool { return !p.Metadata.DeletionTimestamp.IsZero() }

func (p *pod) containers() []containerStatus {
	return slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses)
}

// notExited is the exit code of a container that has not exited.
const notExited = -1

func (p *pod) exitCode(container string) int {
	for _, c := range p.Status.ContainerStatuses {
		if c.Name == container && c.State.Terminated != nil {
			return c.State.Terminated.ExitCode
		}
	}
	return notExited
}

// isHeldBySidecar reports whether the worker has exited while another container keeps the pod from ending.
// A native sidecar does not count: it is an init container, which the kubelet stops by itself.
func (p *pod) isHeldBySidecar(worker string) bool {
	hasNotExited := func(c containerStatus) bool { return c.State.Terminated == nil }
	return p.exitCode(worker) != notExited && slices.ContainsFunc(p.Status.ContainerStatuses, hasNotExited)
}

// obstacle says what keeps a pending pod from starting, if anything does.
func (p *pod) obstacle() (reason, message string) {
	for _, c := range p.Status.Conditions {
		if c.Type == "PodScheduled" && c.Status == "False" {
			return c.Reason, c.Message
		}
	}
	for _, c := range p.containers() {
		switch waiting := c.State.Waiting; waiting.Reason {
		case "", "ContainerCreating", "PodInitializing":
		default:
			return waiting.Reason, waiting.Message
		}
	}
	return "", ""
}

// failureCause says why a pod, or a container in it, failed.
func (p *pod) failureCause() string {
	var causes []string
	if p.Status.Reason != "" {
		causes = append(causes, p.Status.Reason+": "+p.Status.Message)
	}
	for _, c := range p.containers() {
		exit := c.State.Terminated
		if exit == nil || exit.ExitCode == 0 {
			continue
		}
		cause := fmt.Sprintf("%s exited with code %d", c.Name, exit.ExitCode)
		if exit.Reason == "OOMKilled" {
			cause += " (OOMKilled: raise its memory limit, or lower --memory)"
		}
		if message := strings.TrimSpace(exit.Message); message != "" {
			cause += ": " + message
		}
		causes = append(causes, cause)
	}
	return strings.Join(causes, "; ")
}
