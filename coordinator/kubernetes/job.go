package kubernetes

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	// retriesPerIndex is how often an index is tried again. Evictions count toward maxEvictions instead.
	retriesPerIndex = 3
	// exitRefused is a worker's exit code for what no retry cures.
	exitRefused = 2
	// keepFinished is how long a failed or orphaned Job stays, for its logs.
	keepFinished = 6 * time.Hour
	// cleanupTimeout leaves most of a pod's 30 s of grace for releasing the warehouse.
	cleanupTimeout = 10 * time.Second
)

// A Job is one Indexed Job, all of whose indexes run at once.
type Job struct {
	Name    string
	Labels  map[string]string
	Indexes int
	Args    []string // of clickmill
}

// newJobName returns prefix with a random ending. Naming a Job before it is
// created makes creating it safe to retry.
func newJobName(prefix string) string {
	return prefix + "-" + strings.ToLower(rand.Text()[:8])
}

// Cores is how many cores a worker pod may use.
func (c *Cluster) Cores() int { return c.template.cores() }

// Run creates a Job and waits until it has completed. A Job that Kubernetes
// has marked as failed stays for a while, for its logs. In every other case, a
// cancelled context included, Run deletes the Job.
func (c *Cluster) Run(ctx context.Context, job Job) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// Let the request finish even if ctx ends. A cancelled one could still create the Job after the delete below.
	creating, cancel := withGrace(ctx, cleanupTimeout)
	defer cancel()
	err := c.create(creating, job, url.Values{})
	if err == nil {
		c.log.Info("created Job", "job", job.Name, "namespace", c.namespace, "pods", job.Indexes)
		err = c.await(ctx, job)
	}
	failure, failed := errors.AsType[*Failure](err)
	if failed && failure.finished {
		return err
	}
	deleting, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	if err := c.Delete(deleting, job.Name); err != nil {
		c.log.Warn("could not delete Job", "job", job.Name, "namespace", c.namespace, "error", err)
	}
	return err
}

// withGrace returns a context that ends a while after ctx does.
func withGrace(ctx context.Context, grace time.Duration) (context.Context, func()) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return longer, func() { stop(); cancel() }
}

// Delete removes a Job and its pods. A missing one is no error.
func (c *Cluster) Delete(ctx context.Context, name string) error {
	withPods := url.Values{"propagationPolicy": {"Background"}}
	err := c.api.call(ctx, http.MethodDelete, c.jobsPath()+"/"+url.PathEscape(name), withPods, nil, nil)
	if err != nil && !hasCode(err, http.StatusNotFound) {
		return fmt.Errorf("deleting Job %s: %w", name, err)
	}
	return nil
}

func (c *Cluster) create(ctx context.Context, job Job, query url.Values) error {
	query.Set("fieldValidation", "Strict") // or a misspelt field of the template is dropped
	err := c.api.call(ctx, http.MethodPost, c.jobsPath(), query, c.manifest(job), nil)
	if isAlreadyExists(err) { // an earlier attempt got through
		return nil
	}
	return err
}

func (c *Cluster) manifest(job Job) object {
	labels := object{"app.kubernetes.io/name": "clickmill", "app.kubernetes.io/component": "worker"}
	for name, value := range job.Labels {
		labels[name] = value
	}
	return object{
		"apiVersion": "batch/v1",
		"kind":       "Job",
		"metadata":   object{"name": job.Name, "labels": labels, "ownerReferences": c.owners},
		"spec": object{
			"completionMode":          "Indexed",
			"completions":             job.Indexes,
			"parallelism":             job.Indexes,
			"backoffLimitPerIndex":    retriesPerIndex,
			"maxFailedIndexes":        0,
			"ttlSecondsAfterFinished": int(keepFinished.Seconds()),
			"podFailurePolicy": object{"rules": []object{
				{"action": "Ignore", "onPodConditions": []object{{"type": "DisruptionTarget", "status": "True"}}},
				{"action": "FailJob", "onExitCodes": object{
					"containerName": c.template.workerName(), "operator": "In", "values": []int{exitRefused},
				}},
			}},
			"template": c.template.render(labels, job.Args),
		},
	}
}
