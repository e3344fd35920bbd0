package kubernetes

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	"github.com/clickmill/clickmill/internal/model"
	"github.com/clickmill/clickmill/internal/settings"
)

// defaultContainer names the worker's container. In a template with no such container, it is the first.
const defaultContainer = "worker"

// A podTemplate is the user's description of a worker pod. Fields that are not
// touched here pass through, for the API server to judge.
type podTemplate struct {
	metadata   object
	spec       object
	containers []object
	worker     int // indexes containers
}

func loadTemplate(path, image string) (podTemplate, error) {
	var text []byte
	if path != "" {
		var err error
		text, err = os.ReadFile(path)
		if err != nil {
			return podTemplate{}, model.Refusef("--k8s-pod-template: %w", err)
		}
	}
	t, err := parseTemplate(text)
	if err != nil {
		return t, model.Refusef("--k8s-pod-template %s must hold a pod's metadata and spec: %w", path, err)
	}
	if t.exposesSecret() {
		return t, model.Refusef("--k8s-pod-template %s gives %s as a value, which every Job would show: take it from a Secret, with valueFrom.secretKeyRef",
			path, settings.SecretVariable)
	}
	if image != "" {
		t.containers[t.worker]["image"] = image
	}
	if t.containers[t.worker]["image"] == nil {
		return t, model.Refusef("--executor kubernetes needs --k8s-image, an image of this version of clickmill")
	}
	return t, nil
}

// parseTemplate reads a Pod, a PodTemplate, or the metadata and spec that both hold.
func parseTemplate(text []byte) (podTemplate, error) {
	type podFile struct {
		APIVersion, Kind string
		Metadata, Spec   object
		Template         *podFile
	}
	var file podFile
	if err := yaml.UnmarshalStrict(text, &file); err != nil {
		return podTemplate{}, err
	}
	pod := cmp.Or(file.Template, &file)
	var spec struct{ Containers []object }
	if err := convert(pod.Spec, &spec); err != nil {
		return podTemplate{}, err
	}
	t := podTemplate{metadata: pod.Metadata, spec: pod.Spec, containers: spec.Containers}
	if len(t.containers) == 0 {
		t.containers = make([]object, 1)
	}
	t.worker = max(0, slices.IndexFunc(t.containers, func(c object) bool { return c["name"] == defaultContainer }))
	t.containers[t.worker] = merged(object{
		"name":    defaultContainer,
		"command": []string{"clickmill"},
		// A worker that can't even reach the warehouse still gets its error to the coordinator.
		"terminationMessagePolicy": "FallbackToLogsOnError",
	}, t.containers[t.worker])
	return t, nil
}

func (t podTemplate) workerName() string {
	name, _ := t.containers[t.worker]["name"].(string)
	return name
}

// exposesSecret reports whether a container has the key of --anonymize written into its env.
func (t podTemplate) exposesSecret() bool {
	for _, container := range t.containers {
		variables, _ := container["env"].([]any)
		for _, v := range variables {
			variable, _ := v.(object)
			if variable["name"] == settings.SecretVariable && variable["value"] != nil {
				return true
			}
		}
	}
	return false
}

// cores returns the worker's CPU limit in whole cores, or 1 if it has none.
func (t podTemplate) cores() int {
	var worker struct {
		Resources struct {
			Limits struct{ CPU resource.Quantity }
		}
	}
	_ = convert(t.containers[t.worker], &worker) // the API server refuses what doesn't fit
	return max(1, int(worker.Resources.Limits.CPU.Value()))
}

// render returns the pod template of a Job whose workers get args.
func (t podTemplate) render(labels object, args []string) object {
	literal := make([]string, len(args))
	for i, arg := range args {
		literal[i] = asLiteral(arg)
	}
	containers := slices.Clone(t.containers)
	worker := containers[t.worker]
	containers[t.worker] = merged(worker, object{"args": literal, "env": withS3Location(worker["env"])})
	ownLabels, _ := t.metadata["labels"].(object)
	return object{
		"metadata": object{"labels": merged(ownLabels, labels), "annotations": t.metadata["annotations"]},
		"spec": merged(
			object{"automountServiceAccountToken": false}, // workers never call Kubernetes
			t.spec,
			object{"restartPolicy": "Never", "containers": containers},
		),
	}
}

// s3Location are the variables that say where S3 is, in groups that override each other.
var s3Location = [][]string{{"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"}, {"AWS_REGION", "AWS_DEFAULT_REGION"}}

// withS3Location adds the coordinator's S3 endpoint and region to a container's
// env, unless that has its own. Credentials are never passed on.
func withS3Location(env any) []any {
	variables, _ := env.([]any)
	variables = slices.Clone(variables)
	for _, group := range s3Location {
		isInGroup := func(v any) bool {
			variable, _ := v.(object)
			name, _ := variable["name"].(string)
			return slices.Contains(group, name)
		}
		if slices.ContainsFunc(variables, isInGroup) {
			continue
		}
		for _, name := range group {
			if value := os.Getenv(name); value != "" && !strings.Contains(value, "@") { // a URL with an @ may hold a password
				variables = append(variables, object{"name": name, "value": asLiteral(value)})
			}
		}
	}
	return variables
}

// asLiteral keeps Kubernetes from expanding $(NAME) in text.
func asLiteral(text string) string { return strings.ReplaceAll(text, "$", "$$") }

// merged returns a new object with the fields of all, later ones winning.
func merged(objects ...object) object {
	all := object{}
	for _, o := range objects {
		maps.Copy(all, o)
	}
	return all
}

// convert decodes a JSON object into a struct, ignoring the fields that the struct lacks.
func convert(from object, to any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, to)
}
