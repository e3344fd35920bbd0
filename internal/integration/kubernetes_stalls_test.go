//go:build integration && unix

package integration

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/clickmill/clickmill/internal/rig"
)

type object = map[string]any

// testStalls covers the states that Kubernetes never resolves by itself. They mostly wait, so they run side by side.
func (c *cluster) testStalls(t *testing.T) {
	for name, test := range map[string]func(*testing.T){
		"a dead node":                 c.testDeadNode,
		"sidecars":                    c.testSidecars,
		"a refusal beside a sidecar":  c.testRefusalBesideSidecar,
		"a worker that hangs":         c.testHangingWorker,
		"endless evictions":           c.testEndlessEvictions,
		"a conflict":                  c.testConflict,
		"a coordinator with no image": c.testDeadline,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func (c *cluster) testDeadNode(t *testing.T) {
	r := c.install(t)
	_, ended := r.run(func(pod *rig.Pod) {
		if pod.Index() == "0" && r.first("lose") {
			pod.LoseNode()
			return
		}
		pod.Run()
	})
	r.expect(rig.Receive(t, ended), 0, "its node dead-node may be unreachable", "Published")
	checkDone(t, r.warehouse, r.want)
}

func (c *cluster) testSidecars(t *testing.T) {
	r := c.install(t)
	_, ended := r.run(func(pod *rig.Pod) {
		if r.first("crash") {
			pod.ReportBesideSidecar(rig.Exit{Code: 137})
			return
		}
		pod.ReportBesideSidecar(pod.Start().Wait())
	})
	exit := rig.Receive(t, ended)
	r.expect(exit, 0, "a sidecar keeps the failed pod")
	r.succeeds(exit)
}

func (c *cluster) testRefusalBesideSidecar(t *testing.T) {
	r := c.install(t)
	_, ended := r.run(func(pod *rig.Pod) { pod.ReportBesideSidecar(pod.Start("AWS_SECRET_ACCESS_KEY=wrong").Wait()) })
	r.expect(rig.Receive(t, ended), 2, "failed in pod clickmill-shard-", "AWS_SECRET_ACCESS_KEY")
	r.awaitNoWorkers()
}

func (c *cluster) testHangingWorker(t *testing.T) {
	r := c.install(t, "settings.k8s-progress-timeout=1s")
	_, ended := r.run((*rig.Pod).Hang)
	r.expect(rig.Receive(t, ended), 1, "3 Jobs in a row finished no task", "--k8s-progress-timeout")
}

func (c *cluster) testEndlessEvictions(t *testing.T) {
	r := c.install(t, "worker.count=1")
	_, ended := r.run(func(pod *rig.Pod) { pod.Report(rig.Exit{Code: 137, Evicted: true}) })
	r.expect(rig.Receive(t, ended), 1, "was evicted", "ephemeral-storage")
}

// testConflict has the API server respond as quota admission does when it loses a race. That
// race can't be had on demand, so an admission webhook rejects the first Job of workers.
func (c *cluster) testConflict(t *testing.T) {
	r := c.install(t)
	webhook := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var review struct {
			Request struct{ UID, Name string }
		}
		if err := json.NewDecoder(request.Body).Decode(&review); err != nil {
			t.Error(err)
		}
		r.first("reviewed " + review.Request.Name)
		rejected := strings.HasPrefix(review.Request.Name, "clickmill-shard-") && r.first("conflict")
		response := object{"uid": review.Request.UID, "allowed": !rejected}
		if rejected {
			response["status"] = object{"code": http.StatusConflict, "reason": "Conflict", "message": "the object has been modified"}
		}
		_ = json.NewEncoder(w).Encode(object{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
	}))
	defer webhook.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: webhook.Certificate().Raw})
	must(t, c.Call(http.MethodPost, "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations", object{
		"metadata": object{"name": r.namespace},
		"webhooks": []object{{
			"name":                    "conflict.example.com",
			"clientConfig":            object{"url": webhook.URL, "caBundle": authority},
			"namespaceSelector":       object{"matchLabels": object{"kubernetes.io/metadata.name": r.namespace}},
			"rules":                   []object{{"operations": []string{"CREATE"}, "apiGroups": []string{"batch"}, "apiVersions": []string{"v1"}, "resources": []string{"jobs"}}},
			"sideEffects":             "None",
			"admissionReviewVersions": []string{"v1"},
		}},
	}, nil))
	rig.Await(t, "the webhook to be in force", func() bool {
		r.kubectl("create", "job", "probe", "--from=cronjob/clickmill", "--dry-run=server")
		return r.happened("reviewed probe")
	})
	_, ended := r.run(func(pod *rig.Pod) { pod.Run() })
	r.succeeds(rig.Receive(t, ended))
	if !r.happened("conflict") {
		t.Error("no request was rejected")
	}
}

func (c *cluster) testDeadline(t *testing.T) {
	r := c.install(t, "cron.activeDeadlineSeconds=2")
	c.PlayNode(t, r.namespace, func(pod *rig.Pod) { pod.Stall("ImagePullBackOff", "no such image") })
	r.kubectl("create", "job", "now", "--from=cronjob/clickmill")
	r.kubectl("wait", "--for=condition=Failed", "--timeout=2m", "job/now")
	if conditions := r.kubectl("get", "job/now", "--output=jsonpath={.status.conditions}"); !strings.Contains(conditions, "DeadlineExceeded") {
		t.Errorf("the Job failed with %s", conditions)
	}
}

// happened reports whether first has been called for something.
func (r *release) happened(what string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.seen[what]
}
