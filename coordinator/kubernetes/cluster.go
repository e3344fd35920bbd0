// Package kubernetes is the executor that runs each phase as an Indexed Job of
// worker pods. It says why they fail or don't start.
//
// It speaks JSON to the API server, through structs that hold only the fields it
// needs: client-go's typed clients would double the size of the program.
package kubernetes

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/clickmill/clickmill/internal/model"
)

// Options are the --k8s flags.
type Options struct {
	Image        string        // if empty, the pod template's
	Namespace    string        // if empty, the kubeconfig's, or the coordinator's own
	PodTemplate  string        // the path of a YAML file; may be empty
	StuckTimeout time.Duration // how long a Job may go without a running pod; 0 is for ever
}

// A Cluster runs Jobs in one namespace.
type Cluster struct {
	api          client
	namespace    string
	template     podTemplate
	owners       []ownerReference
	stuckTimeout time.Duration
	log          hclog.Logger
}

// Connect reaches the cluster of the current kubeconfig, or else the one that this
// process runs in. It checks the permissions and has the server check the pod
// template, so that a mistake shows before any work is done.
func Connect(ctx context.Context, options Options, log hclog.Logger) (*Cluster, error) {
	template, err := loadTemplate(options.PodTemplate, options.Image)
	if err != nil {
		return nil, err
	}
	c := &Cluster{template: template, stuckTimeout: options.StuckTimeout, log: log}
	if err := c.readKubeconfig(options.Namespace); err != nil {
		return nil, model.Refusef("no Kubernetes cluster to run on: set KUBECONFIG, or run in a pod with a service account: %w", err)
	}
	if err := c.checkPermissions(ctx); err != nil {
		return nil, err
	}
	c.api.retryTimeout = outageTimeout
	if err := c.findOwner(ctx); err != nil {
		return nil, err
	}
	trial := Job{Name: newJobName("clickmill-trial"), Indexes: 1}
	if err := c.create(ctx, trial, url.Values{"dryRun": {"All"}}); err != nil {
		return nil, fmt.Errorf("checking the workers' Job: %w", err)
	}
	return c, nil
}

func (c *Cluster) readKubeconfig(namespace string) error {
	var overrides clientcmd.ConfigOverrides
	overrides.Context.Namespace = namespace
	kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), &overrides)
	config, err := kubeconfig.ClientConfig()
	if err != nil {
		return err
	}
	config.Timeout = requestTimeout
	config.UserAgent = "clickmill"
	c.namespace, _, err = kubeconfig.Namespace()
	if err != nil {
		return err
	}
	c.api.server, _, err = rest.DefaultServerUrlFor(config)
	if err != nil {
		return err
	}
	c.api.http, err = rest.HTTPClientFor(config)
	return err
}

type permission struct {
	Verb      string `json:"verb"`
	Group     string `json:"group"`
	Resource  string `json:"resource"`
	Namespace string `json:"namespace"`
}

// permissions are all that a coordinator needs. The Helm chart's Role grants just these.
var permissions = []permission{
	{Verb: "create", Group: "batch", Resource: "jobs"},
	{Verb: "get", Group: "batch", Resource: "jobs"},
	{Verb: "delete", Group: "batch", Resource: "jobs"},
	{Verb: "list", Resource: "pods"},
	{Verb: "list", Resource: "events"},
}

func (c *Cluster) checkPermissions(ctx context.Context) error {
	var missing []string
	for _, needed := range permissions {
		needed.Namespace = c.namespace
		review := object{"spec": object{"resourceAttributes": needed}}
		var response struct{ Status struct{ Allowed bool } }
		err := c.api.call(ctx, http.MethodPost, "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", nil, review, &response)
		if err != nil {
			return err
		}
		if !response.Status.Allowed {
			missing = append(missing, needed.Verb+" "+needed.Resource)
		}
	}
	if len(missing) > 0 {
		return model.Refusef("forbidden: this Kubernetes account lacks permission to %s in namespace %s: grant that in a Role, or choose another --k8s-namespace",
			strings.Join(missing, ", "), c.namespace)
	}
	return nil
}

type ownerReference struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	UID        string `json:"uid"`
}

// findOwner makes the pod that this process runs in the owner of its Jobs, so
// that they go when it does. An owner must be in their namespace.
func (c *Cluster) findOwner(ctx context.Context) error {
	name := os.Getenv("HOSTNAME")
	if name == "" || os.Getenv("KUBERNETES_SERVICE_HOST") == "" {
		return nil
	}
	pods, err := c.pods(ctx, url.Values{"fieldSelector": {"metadata.name=" + name}})
	for _, self := range pods {
		c.owners = append(c.owners, ownerReference{"v1", "Pod", name, self.Metadata.UID})
	}
	return err
}

func (c *Cluster) jobsPath() string { return "/apis/batch/v1/namespaces/" + c.namespace + "/jobs" }

func (c *Cluster) corePath(resource string) string {
	return "/api/v1/namespaces/" + c.namespace + "/" + resource
}
