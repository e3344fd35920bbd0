package kubernetes

import "fmt"

// A stalledError says that Kubernetes will neither finish a Job nor fail it, though a new Job may succeed.
type stalledError struct{ error }

func stalledf(format string, args ...any) error {
	return stalledError{fmt.Errorf(format, args...)}
}

// A Failure is a Job that has failed for good.
type Failure struct {
	Job     string
	Pod     string // the pod that caused it; empty if that is gone
	Index   int    // of Pod
	Refused bool   // whether the worker said that no retry would help
	Cause   string

	finished bool // whether Kubernetes has ended the Job too, and so will delete it after keepFinished
}

func (f *Failure) Error() string {
	if f.Pod == "" {
		return fmt.Sprintf("Job %s failed: %s", f.Job, f.Cause)
	}
	return fmt.Sprintf("Job %s failed in pod %s: %s", f.Job, f.Pod, f.Cause)
}

func (w *watcher) failureOf(p *pod) *Failure {
	return &Failure{
		Job:     w.job.Name,
		Pod:     p.Metadata.Name,
		Index:   p.annotation(indexAnnotation),
		Refused: p.exitCode(w.template.workerName()) == exitRefused,
		Cause:   p.failureCause(),
	}
}

// explainFailedJob finds the pod that failed the Job: one that refused its work, or else
// the one whose index had failed most often. The others were only stopped with the Job.
func (w *watcher) explainFailedJob(message string, pods []pod) *Failure {
	failure := &Failure{Job: w.job.Name, Cause: message}
	mostFailures := -1
	for _, p := range pods {
		if p.Status.Phase != "Failed" || p.isTerminating() {
			continue
		}
		candidate := w.failureOf(&p)
		if candidate.Refused {
			failure = candidate
			break
		}
		failures := p.annotation(failuresAnnotation)
		if failures > mostFailures {
			failure = candidate
			mostFailures = failures
		}
	}
	failure.finished = true
	return failure
}
