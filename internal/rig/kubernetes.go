package rig

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// Kubernetes is a real control plane on loopback: etcd, the API server and the
// controllers of Jobs. It has no node; see PlayNode.
type Kubernetes struct {
	Kubeconfig string // an administrator's
	Image      string // the folder in which a container's command is found

	url, dir string
	client   *http.Client
}

type object = map[string]any

var errNoSuchObject = errors.New("no such object")

const controllers = "job-controller,cronjob-controller,garbage-collector-controller,serviceaccount-controller,resourcequota-controller"

// StartKubernetes starts a control plane that enforces RBAC, quotas and pod security.
func StartKubernetes(t testing.TB) *Kubernetes {
	t.Helper()
	port := strconv.Itoa(FreePort(t))
	k := &Kubernetes{url: "https://127.0.0.1:" + port, dir: t.TempDir()}
	token := rand.Text()
	tokens := filepath.Join(k.dir, "tokens.csv")
	must(t, os.WriteFile(tokens, []byte(token+",admin,admin,system:masters\n"), 0o600))
	key := writeSigningKey(t)
	programs := filepath.Join(Conda(t, "kubernetes-server"), "bin")
	server := Start(t, exec.Command(filepath.Join(programs, "kube-apiserver"),
		"--etcd-servers", startEtcd(t), "--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1",
		"--secure-port", port, "--cert-dir", k.dir, "--endpoint-reconciler-type", "none",
		"--token-auth-file", tokens, "--authorization-mode", "RBAC", "--service-cluster-ip-range", "10.0.0.0/24",
		"--service-account-issuer", k.url, "--service-account-key-file", key, "--service-account-signing-key-file", key))
	server.Await(func() bool { return exists(filepath.Join(k.dir, "apiserver.key")) }) // written after the certificate

	var err error
	k.Kubeconfig, err = k.writeKubeconfig("default", token)
	must(t, err)
	config, err := clientcmd.BuildConfigFromFlags("", k.Kubeconfig)
	must(t, err)
	k.client, err = rest.HTTPClientFor(config)
	must(t, err)
	server.Await(func() bool { return k.Call(http.MethodGet, "/readyz", nil, nil) == nil })

	Start(t, exec.Command(filepath.Join(programs, "kube-controller-manager"),
		"--kubeconfig", k.Kubeconfig, "--secure-port", "0", "--leader-elect=false", "--controllers", controllers,
	)).Await(func() bool { return k.hasDefaultAccount("default") })
	return k
}

func startEtcd(t testing.TB) (url string) {
	url = "http://" + FreeAddr(t)
	peer := "http://" + FreeAddr(t)
	Start(t, exec.Command(filepath.Join(Conda(t, "etcd"), "bin", "etcd"), "--data-dir", t.TempDir(), "--unsafe-no-fsync",
		"--listen-client-urls", url, "--advertise-client-urls", url,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer,
	)).AwaitURL(url + "/health")
	return url
}

func writeSigningKey(t testing.TB) (path string) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	path = filepath.Join(t.TempDir(), "key.pem")
	must(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}), 0o600))
	return path
}

func (k *Kubernetes) writeKubeconfig(namespace, token string) (path string, err error) {
	path = filepath.Join(k.dir, "kubeconfig-"+rand.Text())
	return path, clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{"test": {Server: k.url, CertificateAuthority: filepath.Join(k.dir, "apiserver.crt")}},
		AuthInfos:      map[string]*api.AuthInfo{"test": {Token: token}},
		Contexts:       map[string]*api.Context{"test": {Cluster: "test", AuthInfo: "test", Namespace: namespace}},
		CurrentContext: "test",
	}, path)
}

// KubeconfigOf returns the path of a kubeconfig with the rights of a service account.
func (k *Kubernetes) KubeconfigOf(namespace, account string) (string, error) {
	var reply struct{ Status struct{ Token string } }
	if err := k.Call(http.MethodPost, "/api/v1/namespaces/"+namespace+"/serviceaccounts/"+account+"/token", object{}, &reply); err != nil {
		return "", err
	}
	return k.writeKubeconfig(namespace, reply.Status.Token)
}

// Namespace makes a namespace that admits only pods of the restricted security standard.
func (k *Kubernetes) Namespace(t testing.TB) string {
	t.Helper()
	name := "test-" + strings.ToLower(rand.Text()[:10])
	metadata := object{"name": name, "labels": object{"pod-security.kubernetes.io/enforce": "restricted"}}
	must(t, k.Call(http.MethodPost, "/api/v1/namespaces", object{"metadata": metadata}, nil))
	Await(t, "the default service account", func() bool { return k.hasDefaultAccount(name) })
	return name
}

func (k *Kubernetes) hasDefaultAccount(namespace string) bool {
	return k.Call(http.MethodGet, "/api/v1/namespaces/"+namespace+"/serviceaccounts/default", nil, nil) == nil
}

// Kubectl runs kubectl as the administrator, and returns its output.
func (k *Kubernetes) Kubectl(t testing.TB, args ...string) string {
	t.Helper()
	output, err := k.runAsAdmin(filepath.Join(Conda(t, "kubernetes-client"), "bin", "kubectl"), args)
	if err != nil {
		t.Fatalf("kubectl %q: %v\n%s", args, err, output)
	}
	return output
}

// Helm runs Helm as the administrator, and returns its output.
func (k *Kubernetes) Helm(t testing.TB, args ...string) (string, error) {
	t.Helper()
	return k.runAsAdmin(filepath.Join(Conda(t, "kubernetes-helm"), "bin", "helm"), args)
}

func (k *Kubernetes) runAsAdmin(program string, args []string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Env = []string{"KUBECONFIG=" + k.Kubeconfig, "HOME=" + k.dir}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// Call sends body to the API server as the administrator, and decodes the reply
// into result. Either may be nil. A PATCH is a merge patch.
func (k *Kubernetes) Call(method, path string, body, result any) error {
	var payload bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&payload).Encode(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequest(method, k.url+path, &payload)
	if err != nil {
		return err
	}
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := k.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case response.StatusCode == http.StatusNotFound:
		return fmt.Errorf("%s: %w", path, errNoSuchObject)
	case response.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("%s %s: %s", method, path, reply)
	case result == nil:
		return nil
	}
	return json.Unmarshal(reply, result)
}
