package uninstall

import (
	"log/slog"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/hooks/internal/testing/crdtest"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

const (
	finalizer = ", finalizers: [example.com/clean]"
	// served is a workload that the Gadget g owns.
	served = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {namespace: team, name: s, ownerReferences: [{uid: g}]}}"
)

func custom(kind, name, metadata, spec string) string {
	return "{apiVersion: example.com/v1, kind: " + kind + ", metadata: {namespace: team, name: " + name + ", uid: " + name + metadata + "}, spec: {" + spec + "}}"
}

func drain(t *testing.T, order []string, objects ...string) (writes []string, err error) {
	t.Helper()
	cluster := crdtest.New(t, append(objects, deleting, created("Widget", ourMark), created("Gadget", ourMark))...)
	synctest.Test(t, func(t *testing.T) {
		err = uninstaller{UninstallInput: operator.UninstallInput{
			Step:           operator.DeleteCustomResources,
			User:           crds.User{Resource: "operatorinstalls", Name: "shop", UID: "uid-shop"},
			CRDs:           []string{"gadgets.example.com", "widgets.example.com"},
			Order:          order,
			TimeoutSeconds: 60,
		}, client: cluster, log: slog.New(slog.DiscardHandler)}.run(t.Context())
	})
	return cluster.Writes, err
}

func TestWhatAFinalizerMayNeedGoesAfterIt(t *testing.T) {
	const gadget, widget = "delete gadgets/g", "delete widgets/w"
	plain, controlled := custom("Gadget", "g", "", ""), ", ownerReferences: [{uid: g, controller: true}]"
	for name, test := range map[string]struct{ objects, want []string }{
		"nothing ties them":                           {[]string{plain, custom("Widget", "w", finalizer, "")}, []string{gadget, widget}},
		"it runs a workload":                          {[]string{plain, served, custom("Widget", "w", finalizer, "")}, []string{widget, gadget}},
		"and that one is stuck":                       {[]string{plain, served, custom("Widget", "w", held, "")}, nil},
		"it is named":                                 {[]string{plain, custom("Widget", "w", finalizer, "refs: [{name: g}]")}, []string{widget, gadget}},
		"and the one naming it stuck":                 {[]string{plain, custom("Widget", "w", held, "project: g")}, nil},
		"an owner would put it back":                  {[]string{plain, served, custom("Widget", "w", finalizer+controlled, "owner: g")}, []string{gadget, widget}},
		"they name each other":                        {[]string{custom("Gadget", "g", finalizer, "a: 'w'"), custom("Widget", "w", finalizer, "a: g")}, []string{gadget, widget}},
		"an owner of workloads that names the others": {[]string{custom("Gadget", "g", finalizer, "a: 'w'"), served, custom("Widget", "w", finalizer, "")}, []string{widget, gadget}},
	} {
		t.Run(name, func(t *testing.T) {
			writes, err := drain(t, nil, test.objects...)
			assert.Equal(t, test.want, writes)
			assert.Equal(t, test.want == nil, err != nil, err)
		})
	}
}

func TestListedKindsGoFirstAndAreWaitedFor(t *testing.T) {
	gadget := custom("Gadget", "g", "", "")
	for _, entry := range []string{"Widget", "widget.example.com", "widgets.example.com"} {
		writes, err := drain(t, []string{entry}, gadget, widget("w", ""))
		require.NoError(t, err)
		assert.Equal(t, []string{"delete widgets/w", "delete gadgets/g"}, writes, entry)
	}

	writes, err := drain(t, []string{"Widget", "Gadget"}, gadget, widget("w", held))
	require.ErrorContains(t, err, "Widget team/w (finalizer example.com/clean), Gadget team/g")
	assert.Empty(t, writes)

	writes, err = drain(t, []string{"Wiget"}, gadget)
	require.EqualError(t, err, "spec.uninstall.order has Wiget, but the kinds whose CRDs davit installed are Gadget, Widget")
	assert.Empty(t, writes)
}
