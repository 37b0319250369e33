package uninstall

import (
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clienttesting "k8s.io/client-go/testing"

	"github.com/davit-dev/davit/hooks/internal/testing/crdtest"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/task"
)

const (
	ourMark   = "used-by.davit.dev/uid-shop: operatorinstalls/shop"
	otherMark = "used-by.davit.dev/uid-other: operatorinstalls/other"
	held      = `, finalizers: [example.com/clean], deletionTimestamp: "2026-01-01T00:00:00Z"`
)

var deleting = crdtest.Install("shop", true)

func created(kind, marks string, replace ...string) string {
	return crdtest.CRD(kind, append(replace, "metadata:", "metadata:\n  labels: {davit.dev/created: 'true'}\n  annotations: {"+marks+"}")...)
}

func widget(name, metadata string) string {
	return "{apiVersion: example.com/v1, kind: Widget, metadata: {namespace: team, name: " + name + metadata + "}}"
}

// run does one step on a clock that jumps, so that no test waits for the timeout.
func run(t *testing.T, cluster *crdtest.Cluster, step operator.Step, unserved bool) (err error) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		err = uninstaller{UninstallInput: operator.UninstallInput{
			Step:           step,
			User:           crds.User{Resource: "operatorinstalls", Name: "shop", UID: "uid-shop"},
			Namespace:      "shop",
			PodLabels:      map[string]string{"app": "shop"},
			CRDs:           []string{"gadgets.example.com", "widgets.example.com"},
			Unserved:       unserved,
			TimeoutSeconds: 60,
		}, client: cluster, log: slog.New(slog.DiscardHandler)}.run(t.Context())
	})
	return err
}

func TestWhoseObjectsAndCRDsGo(t *testing.T) {
	shared := created("Widget", ourMark+", "+otherMark)
	for name, test := range map[string]struct {
		objects []string
		deleted bool
	}{
		"ours alone":                      {[]string{deleting, created("Widget", ourMark)}, true},
		"shared with one that is gone":    {[]string{deleting, shared}, true},
		"shared with one that is leaving": {[]string{deleting, shared, crdtest.Install("other", true)}, true},
		"shared with a live install":      {[]string{deleting, shared, crdtest.Install("other", false)}, false},
		"ensured by hand too":             {[]string{deleting, created("Widget", ourMark+", used-by.davit.dev/command-line: command-line")}, false},
		"not created by davit":            {[]string{deleting, crdtest.CRD("Widget", "metadata:", "metadata:\n  annotations: {"+ourMark+"}")}, false},
		"never marked by this install":    {[]string{deleting, created("Widget", otherMark)}, false},
		"no version is served":            {[]string{deleting, created("Widget", ourMark, "served: true", "served: false")}, false},
	} {
		t.Run(name, func(t *testing.T) {
			withObject, empty := crdtest.New(t, append(test.objects, widget("a", ""))...), crdtest.New(t, test.objects...)
			require.NoError(t, run(t, withObject, operator.DeleteCustomResources, false))
			require.NoError(t, run(t, empty, operator.DeleteCRDs, false))
			var want []string
			if test.deleted {
				want = []string{"delete widgets/a", "delete customresourcedefinitions/widgets.example.com"}
			}
			assert.Equal(t, want, append(withObject.Writes, empty.Writes...))
		})
	}
}

func TestObjectsThatRemainAreNamed(t *testing.T) {
	objects := []string{deleting, created("Widget", ourMark)}
	for i := range maxNamed + 2 {
		objects = append(objects, widget(fmt.Sprintf("w%02d", i), held))
	}
	cluster := crdtest.New(t, objects...)
	err := run(t, cluster, operator.DeleteCustomResources, false)
	assert.Equal(t, operator.CustomResourcesRemain, task.FailureOf(err))
	require.ErrorContains(t, err, "still there after "+time.Minute.String()+": Widget team/w00 (finalizer example.com/clean), ")
	require.ErrorContains(t, err, " and 2 more")
	assert.Empty(t, cluster.Writes)
}

func TestRefusedDeletionDoesNotStopTheOthers(t *testing.T) {
	cluster := crdtest.New(t, deleting, created("Widget", ourMark), widget("a", ""), widget("b", ""))
	cluster.PrependReactor("delete", "widgets", func(action clienttesting.Action) (bool, runtime.Object, error) {
		return action.(clienttesting.DeleteAction).GetName() == "a", nil, apierrors.NewForbidden(schema.GroupResource{}, "a", errors.New("protected"))
	})
	err := run(t, cluster, operator.DeleteCustomResources, false)
	assert.Equal(t, operator.CustomResourcesRemain, task.FailureOf(err))
	require.ErrorContains(t, err, "protected")
	assert.Equal(t, []string{"delete widgets/b"}, cluster.Writes)
}

func TestWithoutAnOperatorFinalizersAreLeftAlone(t *testing.T) {
	cluster := crdtest.New(t, deleting, created("Widget", ourMark), widget("a", ", finalizers: [example.com/clean]"), widget("b", ""))
	require.NoError(t, run(t, cluster, operator.DeleteCustomResources, true))
	assert.Equal(t, []string{"delete widgets/b"}, cluster.Writes)
}

func TestCRDWithObjectsStays(t *testing.T) {
	cluster := crdtest.New(t, deleting, created("Widget", ourMark), created("Gadget", ourMark), widget("a", ""))
	require.NoError(t, run(t, cluster, operator.DeleteCRDs, false))
	assert.Equal(t, []string{"delete customresourcedefinitions/gadgets.example.com"}, cluster.Writes)
}

func TestCRDWhoseObjectsCannotBeReadStays(t *testing.T) {
	for conversion, fails := range map[string]bool{"None": true, "Webhook": false} {
		cluster := crdtest.New(t, deleting, created("Widget", ourMark, "  scope:", "  conversion: {strategy: "+conversion+"}\n  scope:"))
		cluster.PrependReactor("list", "widgets", func(clienttesting.Action) (bool, runtime.Object, error) {
			return true, nil, apierrors.NewInternalError(errors.New("no answer"))
		})
		assert.Equal(t, fails, run(t, cluster, operator.DeleteCRDs, false) != nil, conversion)
		assert.Empty(t, cluster.Writes)
	}
}

func TestAwaitPods(t *testing.T) {
	pod := func(app string) string {
		return "{apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: " + app + "-1, labels: {app: " + app + "}}}"
	}
	require.NoError(t, run(t, crdtest.New(t, deleting, pod("other")), operator.AwaitPods, false))

	err := run(t, crdtest.New(t, deleting, pod("other"), pod("shop")), operator.AwaitPods, false)
	require.EqualError(t, err, "still there after 1m0s: Pod shop/shop-1")
	assert.Equal(t, operator.PodsRemain, task.FailureOf(err))
}
