package kubernetes

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/clickmill/clickmill/internal/model"
)

const (
	// Polling needs no recovery from a broken or expired watch, and costs the API server little at these rates.
	jobPollInterval = 250 * time.Millisecond
	podPollInterval = 3 * time.Second

	// maxEvictions is how often one index may be evicted. Kubernetes itself sets no limit.
	maxEvictions = 6
	// terminationMargin is how long after its grace period a deleted pod is taken for lost with its node.
	terminationMargin = 5 * time.Second
)

// await returns once the Job has ended, or can't be expected to end.
func (c *Cluster) await(ctx context.Context, job Job) error {
	w := watcher{Cluster: c, job: job, lastActive: time.Now(), terminatingSince: map[string]time.Time{}, warned: map[string]bool{}}
	jobTicks := time.Tick(jobPollInterval)
	podTicks := time.Tick(podPollInterval)
	for {
		var err error
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-jobTicks:
			err = w.checkJob(ctx)
		case <-podTicks:
			err = w.checkPods(ctx)
		}
		if err != nil || w.complete {
			return err
		}
	}
}

// A watcher holds what is known of one Job so far.
type watcher struct {
	*Cluster
	job              Job
	succeeded        int // indexes, as the Job controller counts them
	complete         bool
	lastActive       time.Time            // when a worker was last seen to run or finish
	lastFailure      string               // why a pod last failed
	terminatingSince map[string]time.Time // by pod name; on this machine's clock, which may differ from the cluster's
	warned           map[string]bool      // by pod name or reason
}

func (w *watcher) checkJob(ctx context.Context) error {
	var job struct {
		Status struct {
			Succeeded  int
			Conditions []condition
		}
	}
	err := w.api.call(ctx, http.MethodGet, w.jobsPath()+"/"+w.job.Name, nil, nil, &job)
	if hasCode(err, http.StatusNotFound) {
		return fmt.Errorf("someone else deleted Job %s: run the command again to finish", w.job.Name)
	}
	if err != nil {
		return err
	}
	if job.Status.Succeeded > w.succeeded {
		w.succeeded = job.Status.Succeeded
		w.lastActive = time.Now()
	}
	for _, c := range job.Status.Conditions {
		if c.Status != "True" {
			continue
		}
		switch c.Type {
		case "Complete":
			w.complete = true
		case "FailureTarget", "Failed": // the first is set before the other pods have stopped
			pods, err := w.unfinishedPods(ctx)
			if err != nil {
				return err
			}
			return w.explainFailedJob(c.Message, pods)
		}
	}
	return nil
}

// podCounts sum up one listing of a Job's pods.
type podCounts struct {
	working       int
	heldBySidecar int               // their workers have succeeded, which the Job controller never learns
	obstacles     map[string]string // of pods that can't start: a message for each reason
}

// checkPods looks for what the Job's own status never shows.
func (w *watcher) checkPods(ctx context.Context) error {
	pods, err := w.unfinishedPods(ctx)
	if err != nil {
		return err
	}
	counts := podCounts{obstacles: map[string]string{}}
	for i := range pods {
		if err := w.checkPod(&pods[i], &counts); err != nil {
			return err
		}
	}
	if err := w.checkEvictions(pods); err != nil {
		return err
	}
	if counts.working > 0 {
		w.lastActive = time.Now()
	}
	finished := w.succeeded + counts.heldBySidecar
	w.complete = finished >= w.job.Indexes
	if finished+counts.working >= w.job.Indexes {
		return nil
	}
	if err := w.addEvents(ctx, pods, counts.obstacles); err != nil {
		return err
	}
	return w.checkStuck(counts)
}

// checkPod adds a pod to counts, or returns the error that ends the Job.
func (w *watcher) checkPod(p *pod, counts *podCounts) error {
	name := p.Metadata.Name
	worker := w.template.workerName()
	switch {
	case p.Status.Phase == "Failed":
		w.lastFailure = p.failureCause()
		w.warnOnce(name, "a worker failed", "pod", name, "cause", w.lastFailure)
	case p.isTerminating():
		return w.checkTerminating(p)
	case p.isHeldBySidecar(worker) && p.exitCode(worker) == 0:
		counts.heldBySidecar++
	case p.isHeldBySidecar(worker) && p.exitCode(worker) == exitRefused:
		return w.failureOf(p)
	case p.isHeldBySidecar(worker):
		return stalledf("a sidecar keeps the failed pod %s running: %s", name, p.failureCause())
	case p.Status.Phase == "Running" && p.exitCode(worker) == notExited:
		counts.working++
	default:
		reason, message := p.obstacle()
		if reason == "InvalidImageName" {
			return model.Refusef("pod %s can't start, check --k8s-image: %s: %s", name, reason, message)
		}
		if reason != "" {
			counts.obstacles[reason] = message
		}
	}
	return nil
}

// checkTerminating detects a dead node. The Job controller replaces a deleted pod
// only once the kubelet reports that it has stopped, and a dead node never reports.
func (w *watcher) checkTerminating(p *pod) error {
	since, seen := w.terminatingSince[p.Metadata.Name]
	if !seen {
		w.terminatingSince[p.Metadata.Name] = time.Now()
		return nil
	}
	grace := time.Duration(p.Metadata.DeletionGracePeriodSeconds) * time.Second
	if time.Since(since) > grace+terminationMargin {
		return stalledf("pod %s was deleted and has not stopped: its node %s may be unreachable", p.Metadata.Name, p.Spec.NodeName)
	}
	return nil
}

// checkEvictions ends a Job that can't get past an eviction, as when its scratch files fill every node.
func (w *watcher) checkEvictions(pods []pod) error {
	for _, p := range pods {
		evictions := p.annotation(evictionsAnnotation)
		if evictions >= maxEvictions {
			return fmt.Errorf("index %d of Job %s was evicted %d times: %s", p.annotation(indexAnnotation), w.job.Name, evictions,
				cmp.Or(w.lastFailure, "Kubernetes gives no reason"))
		}
	}
	return nil
}

// checkStuck warns of pods that can't start. Most causes pass, as when an
// autoscaler adds a node, so they become an error only after the stuck timeout.
func (w *watcher) checkStuck(counts podCounts) error {
	var causes []string
	for _, reason := range slices.Sorted(maps.Keys(counts.obstacles)) {
		cause := reason + ": " + counts.obstacles[reason]
		causes = append(causes, cause)
		w.warnOnce(reason, "workers can't start", "job", w.job.Name, "cause", cause)
	}
	if w.stuckTimeout == 0 || time.Since(w.lastActive) <= w.stuckTimeout {
		return nil
	}
	err := fmt.Errorf("no pod of Job %s has run for %s (--k8s-stuck-timeout): %s",
		w.job.Name, w.stuckTimeout, cmp.Or(strings.Join(causes, "; "), "Kubernetes gives no reason"))
	if counts.heldBySidecar > 0 { // those pods may take up the room that the others wait for
		return stalledError{err}
	}
	return err
}

// addEvents adds the obstacles that show in no pod's status: a quota or policy that
// keeps pods from being created, a volume that won't mount, a registry's own message.
func (w *watcher) addEvents(ctx context.Context, pods []pod, obstacles map[string]string) error {
	var events struct {
		Items []struct {
			InvolvedObject  struct{ Name string }
			Reason, Message string
		}
	}
	warnings := url.Values{"fieldSelector": {"type=Warning"}}
	if err := w.api.call(ctx, http.MethodGet, w.corePath("events"), warnings, nil, &events); err != nil {
		return err
	}
	waiting := map[string]bool{w.job.Name: true}
	for _, p := range pods {
		waiting[p.Metadata.Name] = p.Status.Phase == "Pending"
	}
	for _, event := range events.Items {
		// Keep the longest message: the kubelet follows a full one with a bare "Error: ErrImagePull".
		if waiting[event.InvolvedObject.Name] && len(event.Message) > len(obstacles[event.Reason]) {
			obstacles[event.Reason] = event.Message
		}
	}
	return nil
}

func (w *watcher) warnOnce(subject, message string, fields ...any) {
	if !w.warned[subject] {
		w.warned[subject] = true
		w.log.Warn(message, fields...)
	}
}

func (w *watcher) unfinishedPods(ctx context.Context) ([]pod, error) {
	return w.pods(ctx, url.Values{
		"labelSelector": {"batch.kubernetes.io/job-name=" + w.job.Name},
		"fieldSelector": {"status.phase!=Succeeded"},
	})
}
