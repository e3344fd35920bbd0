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

// Asking again and again needs no recovery from a broken or expired watch, and
// costs the API server little at these rates.
const (
	jobInterval = 250 * time.Millisecond
	podInterval = 3 * time.Second
)

type condition struct{ Type, Status, Reason, Message string }

type jobStatus struct {
	Succeeded  int
	Conditions []condition
}

// await returns once the Job has ended, or has been stuck for too long.
func (c *Cluster) await(ctx context.Context, job Job) error {
	w := watcher{Cluster: c, job: job, lastRunning: time.Now(), told: map[string]bool{}}
	jobTicks, podTicks := time.Tick(jobInterval), time.Tick(podInterval)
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

// A watcher is what is known of one Job so far.
type watcher struct {
	*Cluster
	job         Job
	succeeded   int // indexes
	complete    bool
	lastRunning time.Time       // when a pod was last seen to run or finish
	told        map[string]bool // what the user has been warned of
}

func (w *watcher) checkJob(ctx context.Context) error {
	var job struct{ Status jobStatus }
	err := w.api.call(ctx, http.MethodGet, w.jobsPath()+"/"+w.job.Name, nil, nil, &job)
	if hasCode(err, http.StatusNotFound) {
		return fmt.Errorf("someone else deleted Job %s: run the command again to finish", w.job.Name)
	} else if err != nil {
		return err
	}
	if job.Status.Succeeded > w.succeeded {
		w.succeeded, w.lastRunning = job.Status.Succeeded, time.Now()
	}
	for _, c := range job.Status.Conditions {
		switch {
		case c.Status != "True":
		case c.Type == "Complete":
			w.complete = true
		case c.Type == "FailureTarget", c.Type == "Failed": // the first comes before the other pods have stopped
			pods, err := w.unfinishedPods(ctx)
			if err != nil {
				return err
			}
			return w.failure(c, pods)
		}
	}
	return nil
}

// checkPods warns of pods that failed or can't start. Most such causes pass, as
// when an autoscaler adds a node, so only time makes one an error.
func (w *watcher) checkPods(ctx context.Context) error {
	pods, err := w.unfinishedPods(ctx)
	if err != nil {
		return err
	}
	running := 0
	obstacles := map[string]string{} // a message for each reason
	for _, p := range pods {
		switch p.Status.Phase {
		case "Running":
			running++
			w.lastRunning = time.Now()
		case "Failed":
			_, ending := p.ending(w.template.workerName())
			w.warnOnce(p.Metadata.Name, "a worker failed", "pod", p.Metadata.Name, "cause", ending)
		default:
			if reason, message := p.obstacle(); reason == "InvalidImageName" {
				return model.Refusef("pod %s can't start, check --k8s-image: %s: %s", p.Metadata.Name, reason, message)
			} else if reason != "" {
				obstacles[reason] = message
			}
		}
	}
	if running+w.succeeded >= w.job.Indexes {
		return nil
	}
	if err := w.addEvents(ctx, pods, obstacles); err != nil {
		return err
	}
	var causes []string
	for _, reason := range slices.Sorted(maps.Keys(obstacles)) {
		cause := reason + ": " + obstacles[reason]
		causes = append(causes, cause)
		w.warnOnce(reason, "workers can't start", "job", w.job.Name, "cause", cause)
	}
	if w.stuckTimeout > 0 && time.Since(w.lastRunning) > w.stuckTimeout {
		return fmt.Errorf("no pod of Job %s has run for %s (--k8s-stuck-timeout): %s",
			w.job.Name, w.stuckTimeout, cmp.Or(strings.Join(causes, "; "), "Kubernetes gives no reason"))
	}
	return nil
}

// addEvents adds what shows in no pod's status: a quota or policy that keeps
// pods from being created, a volume that won't mount, a registry's own answer.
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
		// The kubelet follows a cause with its name alone, as in "Error: ErrImagePull".
		if waiting[event.InvolvedObject.Name] && len(event.Message) > len(obstacles[event.Reason]) {
			obstacles[event.Reason] = event.Message
		}
	}
	return nil
}

func (w *watcher) warnOnce(subject, message string, fields ...any) {
	if !w.told[subject] {
		w.told[subject] = true
		w.log.Warn(message, fields...)
	}
}

func (w *watcher) unfinishedPods(ctx context.Context) ([]pod, error) {
	return w.pods(ctx, url.Values{
		"labelSelector": {"batch.kubernetes.io/job-name=" + w.job.Name},
		"fieldSelector": {"status.phase!=Succeeded"},
	})
}
