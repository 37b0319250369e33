// Package kubetest drives a cluster for the tests in hooks/e2e: the one that
// KUBECONFIG names, with kubectl on PATH.
package kubetest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// Patience is how long a test waits for the cluster by default. It is no measure of speed.
const Patience = 4 * time.Minute

// Try runs kubectl with stdin. The error holds what kubectl printed to stderr.
func Try(stdin string, args ...string) (string, error) {
	cmd := exec.CommandContext(context.Background(), "kubectl", args...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, stderr.String())
	}
	return string(out), err
}

// Kubectl runs kubectl, and fails the test if that fails.
func Kubectl(t testing.TB, args ...string) string {
	t.Helper()
	out, err := Try("", args...)
	require.NoError(t, err)
	return out
}

// Upload writes a file in a pod that has sh and wc. It counts what arrived, since
// a runtime may lose the input of an exec and still report success.
func Upload(t testing.TB, namespace, pod, file, content string) {
	t.Helper()
	script := fmt.Sprintf(`cat >"$0"; [ "$(wc -c <"$0")" -eq %d ]`, len(content))
	Within(t, time.Minute, func() error {
		_, err := Try(content, "-n", namespace, "exec", "-i", pod, "--", "sh", "-ec", script, file)
		return err
	})
}

// Apply applies YAML in a namespace; "" leaves the namespace to the YAML.
func Apply(t testing.TB, namespace, yaml string) {
	t.Helper()
	_, err := Try(yaml, "apply", "--namespace="+namespace, "-f", "-")
	require.NoError(t, err)
}

// Namespace makes a namespace that enforces Pod Security restricted. It is deleted
// after the test, unless the test failed.
func Namespace(t testing.TB) string {
	t.Helper()
	name := "e2e-" + rand.String(6)
	Apply(t, "", fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: restricted}}}`, name))
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("namespace %s is left for you to look at", name)
			return
		}
		if _, err := Try("", "delete", "namespace", name, "--ignore-not-found", "--wait=false"); err != nil {
			// A Bucket has keys, which end with the test's server.
			Kubectl(t, "annotate", "--overwrite", "namespace", name, v1alpha1.AllowDeletionAnnotation+"=true")
			Kubectl(t, "delete", "namespace", name, "--wait=false")
		}
	})
	return name
}

type connection struct {
	client dynamic.Interface
	mapper *restmapper.DeferredDiscoveryRESTMapper
}

var connect = sync.OnceValues(func() (connection, error) {
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil).ClientConfig()
	if err != nil {
		return connection{}, err
	}
	config.UserAgent, config.QPS = "kubetest", -1
	client, clientErr := dynamic.NewForConfig(config)
	finder, finderErr := discovery.NewDiscoveryClientForConfig(config)
	return connection{client, restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(finder))}, errors.Join(clientErr, finderErr)
})

// Resource is a client for a resource such as "configmaps" or "buckets.davit.dev",
// in a namespace or, with "", in the cluster. It is far cheaper than kubectl.
func Resource(namespace, resource string) (dynamic.ResourceInterface, error) {
	c, err := connect()
	if err != nil {
		return nil, err
	}
	partial := schema.ParseGroupResource(resource).WithVersion("")
	full, err := c.mapper.ResourceFor(partial)
	if meta.IsNoMatchError(err) {
		c.mapper.Reset()
		full, err = c.mapper.ResourceFor(partial)
	}
	return c.client.Resource(full).Namespace(namespace), err
}

// Find reads an object named as "resource/name" into a type.
func Find[T any](namespace, ref string) (T, error) {
	var typed T
	resource, name, _ := strings.Cut(ref, "/")
	client, err := Resource(namespace, resource)
	if err != nil {
		return typed, err
	}
	object, err := client.Get(context.Background(), name, metav1.GetOptions{})
	if err != nil {
		return typed, err
	}
	return typed, convert(object, &typed)
}

// Get is Find for an object that must exist.
func Get[T any](t testing.TB, namespace, ref string) T {
	t.Helper()
	typed, err := Find[T](namespace, ref)
	require.NoError(t, err)
	return typed
}

// List reads the objects that match a label selector.
func List[T any](t testing.TB, namespace, resource, selector string) []T {
	t.Helper()
	client, err := Resource(namespace, resource)
	require.NoError(t, err)
	list, err := client.List(context.Background(), metav1.ListOptions{LabelSelector: selector})
	require.NoError(t, err)
	var typed struct{ Items []T }
	require.NoError(t, convert(list, &typed))
	return typed.Items
}

func convert(from json.Marshaler, into any) error {
	text, err := from.MarshalJSON()
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// Eventually waits until check returns nil, and fails with its last error after Patience.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	Within(t, Patience, check)
}

// Within is Eventually with another limit.
func Within(t testing.TB, limit time.Duration, check func() error) {
	t.Helper()
	deadline := time.Now().Add(limit)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			require.NoError(t, err, "still so after %s", limit)
		}
		time.Sleep(500 * time.Millisecond)
	}
}

// Parent is what all of davit's kinds have in common.
type Parent struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            v1alpha1.Status `json:"status"`
}

// Shows returns an error unless the Ready condition of this generation has the reason.
func (p Parent) Shows(reason v1alpha1.Reason) error {
	ready := meta.FindStatusCondition(p.Status.Conditions, v1alpha1.ConditionReady)
	switch {
	case ready == nil || p.Status.ObservedGeneration != p.Generation:
		return fmt.Errorf("%s/%s: generation %d is not synced", p.Namespace, p.Name, p.Generation)
	case ready.Reason != string(reason):
		return fmt.Errorf("%s/%s: want %s, have %s: %s", p.Namespace, p.Name, reason, ready.Reason, ready.Message)
	}
	return nil
}

// AwaitReason waits until a parent's Ready condition has a reason, and returns its message.
func AwaitReason(t testing.TB, namespace, ref string, reason v1alpha1.Reason) string {
	t.Helper()
	var parent Parent
	Eventually(t, func() (err error) {
		if parent, err = Find[Parent](namespace, ref); err != nil {
			return err
		}
		return parent.Shows(reason)
	})
	return meta.FindStatusCondition(parent.Status.Conditions, v1alpha1.ConditionReady).Message
}

// AwaitMessage is AwaitReason for a message with certain words.
func AwaitMessage(t testing.TB, namespace, ref string, reason v1alpha1.Reason, words string) (message string) {
	t.Helper()
	Eventually(t, func() error {
		message = AwaitReason(t, namespace, ref, reason)
		if !strings.Contains(message, words) {
			return fmt.Errorf("%q lacks %q", message, words)
		}
		return nil
	})
	return message
}

// AwaitGone waits until an object no longer exists.
func AwaitGone(t testing.TB, namespace, ref string) {
	t.Helper()
	Eventually(t, func() error {
		_, err := Find[metav1.PartialObjectMetadata](namespace, ref)
		if apierrors.IsNotFound(err) {
			return nil
		}
		return errors.Join(fmt.Errorf("%s still exists", ref), err)
	})
}
