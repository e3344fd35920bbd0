package kubernetes

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/clickmill/clickmill/internal/model"
)

// A script answers for an API server. It covers what only a kubelet or a scheduler
// would report; internal/integration runs the real control plane.
type script struct {
	conditions, pods, events string   // the items of JSON lists
	outage                   int      // requests to answer with 503
	conflicts                []string // the reasons of the 409s that the first attempts to create get
	creates                  int
	deleted                  bool
}

func (s *script) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	body := `{"status": {"conditions": [` + s.conditions + `]}}`
	switch {
	case s.outage > 0:
		s.outage--
		w.WriteHeader(http.StatusServiceUnavailable)
	case r.Method == http.MethodPost:
		if s.creates < len(s.conflicts) {
			w.WriteHeader(http.StatusConflict)
			body = `{"reason": "` + s.conflicts[s.creates] + `"}`
		}
		s.creates++
	case r.Method == http.MethodDelete:
		s.deleted = true
	case path.Base(r.URL.Path) == "pods":
		body = `{"items": [` + s.pods + `]}`
	case path.Base(r.URL.Path) == "events":
		body = `{"items": [` + s.events + `]}`
	}
	_, _ = io.WriteString(w, body)
	return w.Result(), r.Context().Err()
}

// run runs a Job for up to an hour of pretended time.
func (s *script) run(t *testing.T) (warnings string, err error) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		template, _ := parseTemplate(nil)
		cluster := Cluster{
			api:          client{&http.Client{Transport: s}, &url.URL{}, outageTimeout},
			template:     template,
			stuckTimeout: time.Minute,
			log:          hclog.New(&hclog.LoggerOptions{Output: &log, Level: hclog.Warn}),
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		err = cluster.Run(ctx, Job{Name: "job", Indexes: 2})
		warnings = log.String()
	})
	return warnings, err
}

const unschedulable = `{"status": {"phase": "Pending", "conditions": [
	{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "Insufficient cpu"}]}}`

func waitingPod(reason, message string) string {
	return `{"metadata": {"name": "job-0"}, "status": {"phase": "Pending",
		"containerStatuses": [{"state": {"waiting": {"reason": "` + reason + `", "message": "` + message + `"}}}]}}`
}

func TestStuckJobSaysWhy(t *testing.T) {
	for want, s := range map[string]*script{
		"Unschedulable: Insufficient cpu":       {pods: unschedulable + "," + unschedulable},
		"CreateContainerConfigError: no secret": {pods: waitingPod("CreateContainerConfigError", "no secret")},
		"FailedMount: no claim": {pods: waitingPod("ContainerCreating", ""), events: `
			{"involvedObject": {"name": "job-0"}, "reason": "FailedMount", "message": "no claim"},
			{"involvedObject": {"name": "another"}, "reason": "BackOff", "message": "not ours"}`},
	} {
		warnings, err := s.run(t)
		if strings.Count(warnings, "\n") != 1 || !strings.Contains(warnings, want) {
			t.Errorf("want one warning of %q, got %s", want, warnings)
		}
		if err == nil || !strings.HasSuffix(err.Error(), "(--k8s-stuck-timeout): "+want) || model.IsRefusal(err) || !s.deleted {
			t.Errorf("%s: got %v, Job deleted: %t", want, err, s.deleted)
		}
	}
}

func TestJobWithARunningPodIsNotStuck(t *testing.T) {
	s := script{pods: unschedulable + `, {"status": {"phase": "Running"}}`}
	if _, err := s.run(t); !errors.Is(err, context.DeadlineExceeded) || !s.deleted {
		t.Errorf("got %v, Job deleted: %t", err, s.deleted)
	}
}

func TestInvalidImageNameIsRefused(t *testing.T) {
	s := script{pods: waitingPod("InvalidImageName", "must be lowercase")}
	if _, err := s.run(t); !model.IsRefusal(err) || !strings.Contains(err.Error(), "must be lowercase") {
		t.Errorf("got %v", err)
	}
}

func TestOutageIsWaitedOut(t *testing.T) {
	s := script{outage: 8, conditions: `{"type": "Complete", "status": "True"}`}
	if _, err := s.run(t); err != nil || !s.deleted {
		t.Errorf("got %v, Job deleted: %t", err, s.deleted)
	}
}

func TestFailureBlamesThePodThatRanOutOfRetries(t *testing.T) {
	failedPod := func(name, index, failures, end string) string {
		return `{"metadata": {"name": "` + name + `", "annotations": {"batch.kubernetes.io/job-completion-index": "` + index +
			`", "batch.kubernetes.io/job-index-failure-count": "` + failures + `"}},
			"status": {"phase": "Failed", "containerStatuses": [{"name": "worker", "state": {"terminated": ` + end + `}}]}}`
	}
	s := script{
		conditions: `{"type": "FailureTarget", "status": "True", "message": "too many"}`,
		pods: failedPod("a", "0", "0", `{"exitCode": 1}`) + "," +
			failedPod("b", "1", "3", `{"exitCode": 137, "reason": "OOMKilled"}`) + "," +
			failedPod("c", "1", "2", `{"exitCode": 1}`),
	}
	_, err := s.run(t)
	failure, ok := errors.AsType[*Failure](err)
	if !ok || failure.Pod != "b" || failure.Index != 1 || failure.Refused || !strings.Contains(failure.Cause, "OOMKilled") || s.deleted {
		t.Errorf("got %#v, Job deleted: %t", err, s.deleted)
	}
}

func TestOnlyAlreadyExistsMeansCreated(t *testing.T) {
	for wantCreates, conflicts := range map[int][]string{1: {"AlreadyExists"}, 2: {"Conflict", "AlreadyExists"}, 3: {"Conflict", ""}} {
		s := script{conflicts: conflicts, conditions: `{"type": "Complete", "status": "True"}`}
		_, err := s.run(t)
		if err != nil || s.creates != wantCreates {
			t.Errorf("after %q: got %v and %d requests to create", conflicts, err, s.creates)
		}
	}
}

// podWithSidecar is a running pod whose worker has exited.
func podWithSidecar(exitCode string) string {
	return `{"metadata": {"name": "p"}, "status": {"phase": "Running", "containerStatuses": [
		{"name": "proxy", "state": {"running": {}}}, {"name": "worker", "state": {"terminated": {"exitCode": ` + exitCode + `}}}]}}`
}

func TestNoPodIsWaitedForWithoutLimit(t *testing.T) {
	const (
		running = `{"status": {"phase": "Running"}}`
		deleted = `"metadata": {"name": "p", "deletionTimestamp": "2024-03-05T10:00:00Z", "deletionGracePeriodSeconds": 30}`
		evicted = `{"metadata": {"annotations": {"batch.kubernetes.io/job-index-ignored-failure-count": "6"}}, "status": {"phase": "Running"}},
			{"status": {"phase": "Failed", "reason": "Evicted", "message": "low on ephemeral-storage"}}`
		exited = `{"status": {"phase": "Running", "containerStatuses": [{"name": "worker", "state": {"terminated": {"exitCode": 1}}}]}}`
	)
	for _, c := range []struct {
		name, pods, want string
		stalled          bool // so that a new Job takes over
	}{
		{"a dead node", running + `, {` + deleted + `, "status": {"phase": "Running"}}`, "may be unreachable", true},
		{"a node that died before the start", running + `, {` + deleted + `, "status": {"phase": "Pending"}}`, "may be unreachable", true},
		{"sidecars after success", podWithSidecar("0") + "," + podWithSidecar("0"), "<nil>", false},
		{"a sidecar after a crash", running + "," + podWithSidecar("1"), "worker exited with code 1", true},
		{"a sidecar after a refusal", running + "," + podWithSidecar("2"), "failed in pod p", false},
		{"a sidecar that takes up the room", podWithSidecar("0") + "," + unschedulable, "Insufficient cpu", true},
		{"endless evictions", evicted, "evicted 6 times: Evicted: low on ephemeral-storage", false},
		{"an unknown phase", `{"status": {"phase": "Unknown"}}`, "--k8s-stuck-timeout", false},
		{"a pod that outlives its only container", exited, "--k8s-stuck-timeout", false},
		{"a suspended Job", "", "--k8s-stuck-timeout", false},
	} {
		s := script{pods: c.pods}
		_, err := s.run(t)
		_, stalled := errors.AsType[stalledError](err)
		if !strings.Contains(fmt.Sprint(err), c.want) || stalled != c.stalled || !s.deleted {
			t.Errorf("%s: got %v; stalled: %t, Job deleted: %t", c.name, err, stalled, s.deleted)
		}
	}
}
