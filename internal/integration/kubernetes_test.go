//go:build integration && unix

package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/clickmill/clickmill/internal/rig"
	"github.com/clickmill/clickmill/internal/store/storetest"
	"github.com/clickmill/clickmill/internal/tabletest"
	"github.com/clickmill/clickmill/jobs/enrich/geotest"
)

type cluster struct {
	*rig.Kubernetes
	minio *rig.MinIOServer
	logs  string
	want  tabletest.Tables
}

// A release is the chart in a namespace of its own.
type release struct {
	*cluster
	t                    *testing.T
	namespace, warehouse string

	mu     sync.Mutex
	seen   map[string]bool
	output string // of every pod, and every plan
}

func (c *cluster) install(t *testing.T, values ...string) *release {
	r := &release{cluster: c, t: t, namespace: c.Namespace(t), warehouse: c.minio.Bucket(t) + "/clicks", seen: map[string]bool{}}
	r.kubectl("create", "secret", "generic", "s3", "--from-literal=AWS_ACCESS_KEY_ID="+c.minio.AccessKey, "--from-literal=AWS_SECRET_ACCESS_KEY="+c.minio.SecretKey)
	values = append([]string{"input=" + c.logs, "output=" + r.warehouse, "s3.existingSecret=s3", "s3.region=us-east-1", "s3.endpoint=" + c.minio.URL,
		"cron.suspend=true", "worker.count=3", "settings.shards=3", "settings.lease=3s"}, values...)
	if said, err := c.Helm(t, "install", "clickmill", chart(t), "--namespace", r.namespace, "--set", strings.Join(values, ",")); err != nil {
		t.Fatal(err, said)
	}
	return r
}

func chart(t *testing.T) string { return filepath.Join(rig.Root(t), "deploy", "helm", "clickmill") }

func (r *release) kubectl(args ...string) string {
	return r.Kubectl(r.t, append([]string{"--namespace", r.namespace}, args...)...)
}

// first reports whether this is the first time that something happens.
func (r *release) first(what string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	seen := r.seen[what]
	r.seen[what] = true
	return !seen
}

func (r *release) note(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.output += text
}

// run starts a Job from the CronJob, and plays its pods. It yields each coordinator as it starts, and as it ends.
func (r *release) run(worker func(*rig.Pod)) (started chan *rig.Container, ended chan rig.Exit) {
	started, ended = make(chan *rig.Container, 10), make(chan rig.Exit, 10)
	r.PlayNode(r.t, r.namespace, func(pod *rig.Pod) {
		if pod.Metadata.Labels["app.kubernetes.io/component"] == "worker" {
			worker(pod)
			return
		}
		coordinator := pod.Start()
		started <- coordinator
		exit := coordinator.Wait()
		pod.Report(exit)
		r.note(exit.Log)
		ended <- exit
	})
	r.kubectl("create", "job", "now", "--from=cronjob/clickmill")
	return started, ended
}

func (r *release) expect(exit rig.Exit, code int, says ...string) {
	r.t.Helper()
	for _, text := range append(says, "") {
		if exit.Code != code || !strings.Contains(exit.Log, text) {
			r.t.Fatalf("want exit code %d and %q, got %d:\n%s", code, text, exit.Code, exit.Log)
		}
	}
}

// succeeds checks the rows, and that nothing is left behind.
func (r *release) succeeds(exit rig.Exit) {
	r.t.Helper()
	r.expect(exit, 0, "Published")
	checkDone(r.t, r.warehouse, r.want)
	r.awaitNoWorkers()
}

func (r *release) awaitNoWorkers() {
	rig.Await(r.t, "the workers' Jobs and pods to go", func() bool {
		return r.kubectl("get", "jobs,pods", "--selector=app.kubernetes.io/component=worker", "--output=name") == ""
	})
}

// endedWell allows for a worker that is stopped because every task has its result.
func endedWell(exit rig.Exit) bool { return exit.Code == 0 || exit.Code == 128+int(syscall.SIGTERM) }

func phaseOf(pod *rig.Pod) string { return pod.Metadata.Labels["clickmill/phase"] }

func TestKubernetes(t *testing.T) {
	c := &cluster{Kubernetes: rig.StartKubernetes(t), minio: startMinIO(t)}
	logs := rig.Genlog(t, t.TempDir(), "-lines 100000")
	c.Image = filepath.Dir(rig.Clickmill(t))
	c.logs = c.minio.Bucket(t) + "/logs"
	c.want = tablesOf(t, load(t, logs))
	storetest.Upload(t, logs, c.logs)

	t.Run("the rows of a local run, and no secret shows", func(t *testing.T) {
		r := c.install(t)
		_, ended := r.run(func(pod *rig.Pod) {
			if r.first(phaseOf(pod)) {
				r.note(r.kubectl("get", "pods,jobs,cronjobs,configmaps", "--output=yaml"))
				s := storetest.Open(t, r.warehouse)
				for _, key := range storetest.Keys(t, s, "_clickmill/work/") {
					if data, _, err := s.Load(t.Context(), key); err == nil && strings.Contains(key, ".json") {
						r.note(string(data))
					}
				}
			}
			r.first(phaseOf(pod) + pod.Index())
			r.note(pod.Run().Log)
		})
		r.succeeds(rig.Receive(t, ended))
		for _, text := range []string{`"phase":"shard"`, "backoffLimitPerIndex", "kind: Pod\n      name: now-", "done: index="} {
			if !strings.Contains(r.output, text) {
				t.Errorf("the plans, specs and logs lack %q", text)
			}
		}
		if strings.Contains(r.output, c.minio.SecretKey) || strings.Contains(r.output, c.minio.AccessKey) {
			t.Error("a credential is in a spec, a plan or a log")
		}
		if r.first("shard2") || r.first("sessionize2") || r.first("reduce2") {
			t.Errorf("not every phase had three workers: %v", r.seen)
		}
	})

	t.Run("workers get a geo database that only the coordinator can see", func(t *testing.T) {
		database := geotest.Write(t, geotest.Nested)
		shop := *c
		shop.logs = c.minio.Bucket(t) + "/logs"
		shop.want = tablesOf(t, load(t, example(t, "logs"), "--geo-db", database))
		storetest.Upload(t, example(t, "logs"), shop.logs)
		if !strings.Contains(strings.Join(shop.want["ods_click_stream_visit"], "\n"), "|US|Oregon|Portland|") {
			t.Fatal("no visit has a place")
		}
		r := shop.install(t, "settings.geo-db="+database, "worker.count=1")
		_, ended := r.run(func(pod *rig.Pod) {
			if phaseOf(pod) == "sessionize" {
				_ = os.Remove(database)
			}
			pod.Run()
		})
		r.succeeds(rig.Receive(t, ended))
	})

	t.Run("workers are killed, evicted and run twice", func(t *testing.T) {
		r := c.install(t)
		_, ended := r.run(func(pod *rig.Pod) {
			worker := pod.Start()
			switch phase := phaseOf(pod); {
			case pod.Index() == "0" && r.first("kill "+phase):
				r.awaitNewObject()
				worker.Signal(syscall.SIGKILL)
				worker.Wait()
				pod.Report(rig.Exit{Code: 137})
			case pod.Index() == "1":
				twin := pod.Start()
				exit := worker.Wait()
				second := twin.Wait()
				if !endedWell(exit) || !endedWell(second) {
					t.Errorf("an index that ran twice: %v, %v", exit, second)
				}
				pod.Report(exit)
			case pod.Index() == "2" && phase == "shard" && (r.first("1") || r.first("2") || r.first("3") || r.first("4")): // more than its retries
				worker.Signal(syscall.SIGKILL)
				worker.Wait()
				pod.Report(rig.Exit{Code: 137, Evicted: true})
			default:
				pod.Report(worker.Wait())
			}
		})
		r.succeeds(rig.Receive(t, ended))
		if r.first("kill shard") || r.first("kill sessionize") || r.first("kill reduce") || r.first("4") {
			t.Errorf("not every fault happened: %v", r.seen)
		}
	})

	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		t.Run("the coordinator is "+signal.String(), func(t *testing.T) {
			r := c.install(t)
			midway := make(chan string, 1)
			started, ended := r.run(func(pod *rig.Pod) {
				if phaseOf(pod) == "sessionize" && pod.Index() == "0" && r.first("stop") {
					midway <- pod.Metadata.Labels["batch.kubernetes.io/job-name"] // and this pod never starts
				} else {
					pod.Run()
				}
			})
			job := rig.Receive(t, midway)
			rig.Receive(t, started).Signal(signal)
			r.expect(rig.Receive(t, ended), 128+int(signal))
			if left := strings.Contains(r.kubectl("get", "jobs"), job); left && signal == syscall.SIGTERM {
				t.Errorf("%s is left behind", job)
			}
			exit := rig.Receive(t, ended) // of the pod that the Job starts in its place
			r.succeeds(exit)
			if strings.Contains(exit.Log, "job=clickmill-shard") {
				t.Errorf("it did the first phase again:\n%s", exit.Log)
			}
		})
	}

	t.Run("a task that can't succeed", func(t *testing.T) {
		r := c.install(t)
		_, ended := r.run(func(pod *rig.Pod) { pod.Run("AWS_SECRET_ACCESS_KEY=wrong") })
		r.expect(rig.Receive(t, ended), 2, "failed in pod clickmill-shard-", "AWS_SECRET_ACCESS_KEY")
		r.kubectl("wait", "--for=condition=Failed", "job/now") // and is not tried again
	})

	t.Run("a missing permission", func(t *testing.T) {
		r := c.install(t, "rbac.create=false")
		_, ended := r.run(func(*rig.Pod) { t.Error("a worker was made") })
		r.expect(rig.Receive(t, ended), 2, "lacks permission to create jobs")
	})

	t.Run("an image that can't be pulled", func(t *testing.T) {
		r := c.install(t, "settings.k8s-stuck-timeout=4s")
		_, ended := r.run(func(pod *rig.Pod) { pod.Stall("ErrImagePull", "pull access denied for clickmill") })
		r.expect(rig.Receive(t, ended), 1, "workers can't start", "ErrImagePull: pull access denied")
	})

	t.Run("a quota, from outside the cluster", func(t *testing.T) {
		r := c.install(t)
		r.kubectl("create", "quota", "none", "--hard=pods=0")
		template := write(t, t.TempDir()+"/pod.yaml", r.kubectl("get", "configmap", "clickmill", `--output=jsonpath={.data.worker-pod\.yaml}`))
		cmd := exec.Command(rig.Clickmill(t), runArgs(c.logs, r.warehouse, "--executor=kubernetes", "--k8s-namespace", r.namespace,
			"--k8s-pod-template", template, "--k8s-stuck-timeout=4s")...)
		cmd.Env = append(cmd.Environ(), "KUBECONFIG="+c.Kubeconfig)
		fails(t, rig.Start(t, cmd), 1, "quota")
		r.awaitNoWorkers()
	})

	t.Run("pods forget a person", func(t *testing.T) {
		r := c.install(t)
		whole, without := logsToForget(t)
		clickmill(t, runArgs(whole, r.warehouse)...)
		r.PlayNode(t, r.namespace, func(pod *rig.Pod) {
			r.first(phaseOf(pod))
			r.note(pod.Run().Log)
		})
		template := write(t, t.TempDir()+"/pod.yaml", r.kubectl("get", "configmap", "clickmill", `--output=jsonpath={.data.worker-pod\.yaml}`))
		cmd := exec.Command(rig.Clickmill(t), "forget", r.warehouse, "--uid", forgottenUser, "--workers=1",
			"--executor=kubernetes", "--k8s-namespace", r.namespace, "--k8s-pod-template", template)
		cmd.Env = append(cmd.Environ(), "KUBECONFIG="+c.Kubeconfig)
		output(t, cmd)
		checkDone(t, r.warehouse, tablesOf(t, load(t, without)))
		if r.first("search") || r.first("erase") {
			t.Error("no pod has searched, or erased")
		}
		r.awaitNoWorkers()
	})

	t.Run("the key of anonymize comes only from a Secret", func(t *testing.T) {
		const key = "a-key-that-no-spec-or-log-may-show"
		r := c.install(t, "settings.anonymize=true", "anonymize.existingSecret=anonymize")
		r.kubectl("create", "secret", "generic", "anonymize", "--from-literal=CLICKMILL_SECRET="+key)
		_, ended := r.run(func(pod *rig.Pod) {
			if r.first(phaseOf(pod)) {
				r.note(r.kubectl("get", "pods,jobs,cronjobs,configmaps", "--output=yaml"))
			}
			r.note(pod.Run().Log)
		})
		r.expect(rig.Receive(t, ended), 0, "Published")
		t.Setenv("CLICKMILL_SECRET", key)
		checkDone(t, r.warehouse, tablesOf(t, load(t, logs, "--anonymize")))
		r.mu.Lock()
		defer r.mu.Unlock()
		if strings.Contains(r.output, key) || !strings.Contains(r.output, "secretKeyRef") {
			t.Error("the key is in a spec or a log, or no spec refers to its Secret")
		}
	})

	t.Run("stalls", c.testStalls)

	t.Run("the chart's values", func(t *testing.T) {
		for values, says := range map[string]string{
			"input=s3://a/b,output=s3://a/c": "concurrencyPolicy: Forbid", "input=s3://a/b": "output",
			"input=s3://a/b,output=s3://a/c,worker.cuont=3": "cuont", "input=s3://a/b,output=s3://a/c,backfill.enabled=true": "clickmill-backfill-",
			"input=s3://a/b,output=s3://a/c,metrics=http://gateway:9091":                 "metrics: http://gateway:9091",
			"input=s3://a/b,output=s3://a/c,env[0].name=CLICKMILL_SECRET,env[0].value=x": "anonymize.existingSecret",
			"input=s3://a/b,output=s3://a/d":                                             "ephemeral-storage",
		} {
			said, err := c.Helm(t, "install", "clickmill", chart(t), "--dry-run=server", "--set", values)
			wrong := says == "output" || says == "cuont" || says == "anonymize.existingSecret"
			if wrong != (err != nil) || !strings.Contains(said, says) {
				t.Errorf("with %s: %v\n%s", values, err, said)
			}
		}
	})
}

// awaitNewObject returns once some worker is in the middle of its work, or all must have done theirs.
func (r *release) awaitNewObject() {
	s := storetest.Open(r.t, r.warehouse)
	countObjects := func() int { return len(storetest.Keys(r.t, s, "_clickmill/")) }
	before := countObjects()
	deadline := time.Now().Add(5 * time.Second)
	for countObjects() == before && time.Now().Before(deadline) {
		time.Sleep(5 * time.Millisecond)
	}
}
