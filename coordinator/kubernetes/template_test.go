package kubernetes

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/clickmill/clickmill/internal/model"
)

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestRender(t *testing.T) {
	t.Setenv("AWS_ENDPOINT_URL", "http://minio:9000")
	t.Setenv("AWS_ENDPOINT_URL_S3", "http://me:password@minio:9000")
	t.Setenv("AWS_REGION", "eu-west-1")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	template, err := loadTemplate(writeFile(t, `
metadata: {name: dropped, labels: {team: data}, annotations: {a: b}}
spec:
  restartPolicy: Always
  nodeSelector: {pool: batch}
  containers:
    - {name: helper, image: other}
    - {name: worker, image: old, command: [/bin/mill], args: [dropped], env: [{name: AWS_DEFAULT_REGION, value: own}]}
`), "new")
	if err != nil {
		t.Fatal(err)
	}
	var got, want object
	if err := convert(template.render(object{"phase": "shard"}, []string{"worker", "/logs/$(HOME)"}), &got); err != nil {
		t.Fatal(err)
	}
	if err := yaml.Unmarshal([]byte(`
metadata: {labels: {team: data, phase: shard}, annotations: {a: b}}
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  nodeSelector: {pool: batch}
  containers:
    - {name: helper, image: other}
    - name: worker
      image: new
      command: [/bin/mill]
      args: [worker, /logs/$$(HOME)]
      env: [{name: AWS_DEFAULT_REGION, value: own}, {name: AWS_ENDPOINT_URL, value: "http://minio:9000"}]
      terminationMessagePolicy: FallbackToLogsOnError
`), &want); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTemplateShapes(t *testing.T) {
	for _, c := range []struct {
		text, worker string
		cores        int
	}{
		{"", "worker", 1},
		{"spec: {serviceAccountName: a}", "worker", 1},
		{"{apiVersion: v1, kind: Pod, spec: {containers: [{name: main, resources: {limits: {cpu: 4}}}]}}", "main", 4},
		{"{kind: PodTemplate, template: {spec: {containers: [{resources: {limits: {cpu: 1500m}}}]}}}", "worker", 2},
	} {
		template, err := loadTemplate(writeFile(t, c.text), "image")
		if err != nil {
			t.Fatalf("%s: %v", c.text, err)
		}
		if template.workerName() != c.worker || template.cores() != c.cores {
			t.Errorf("%s: got container %s with %d cores", c.text, template.workerName(), template.cores())
		}
	}
}

func TestTemplateRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"containers: []":           `unknown field "containers"`,
		"spec: {containers: none}": "must hold a pod's metadata and spec",
		"spec: [":                  "line 1",
		"spec: {containers: [{env: [{name: CLICKMILL_SECRET, value: hush}]}]}": "secretKeyRef",
		"spec: {}": "needs --k8s-image",
	} {
		_, err := loadTemplate(writeFile(t, text), "")
		if !model.IsRefusal(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a refusal with %q", text, err, want)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	f.Add("metadata: {labels: 1}\nspec: {containers: [null, {name: worker, env: [1, {name: 2}], resources: 3}]}")
	f.Fuzz(func(t *testing.T, text string) {
		template, err := parseTemplate([]byte(text))
		if err != nil {
			return
		}
		var pod struct{ Spec struct{ RestartPolicy any } }
		if err := convert(template.render(nil, nil), &pod); err != nil || template.cores() < 1 || pod.Spec.RestartPolicy != "Never" {
			t.Errorf("%d cores, %+v, error %v", template.cores(), pod, err)
		}
	})
}
