//go:build cluster

package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/synctest"
)

// fleetBench runs davit with all kinds on, and the peer, by turns.
type fleetBench struct {
	*testing.B
	hooks   *hostHooks
	audit   func() []kubetest.Event
	figures figures
	// outwait lets every parent pass the deadline for its pod. That costs syncs and a
	// write, which a large fleet would otherwise pay and a small one would not.
	outwait bool
}

func newFleetBench(b *testing.B) fleetBench {
	b.Helper()
	hooks := newHostHooks(b)
	bench := fleetBench{B: b, hooks: hooks, audit: kubetest.Audit(b), figures: figures{}}
	bench.register(true)
	return bench
}

// register turns on all kinds. Without their related rules they are not safe to use, but show what those cost.
func (b fleetBench) register(rules bool) {
	files, err := filepath.Glob("../../manifests/controllers/*.yaml")
	require.NoError(b, err)
	for _, file := range files {
		b.hooks.register(b, file, func(controller *synctest.Object) {
			if !rules {
				unstructured.RemoveNestedField(controller.Object, "spec", "hooks", "customize")
			}
		})
	}
}

func (b fleetBench) startMetacontroller(f fleet) *kubetest.Process {
	process, err := kubetest.StartMetacontroller()
	require.NoError(b, err)
	b.Cleanup(process.Kill)
	f.rest(b.audit, process)
	return process
}

// davit measures one fleet from its creation until it rests, and lets more look at it before it goes.
func (b fleetBench) davit(f fleet, kind fleetKind, label string, more func(metacontroller *kubetest.Process)) {
	b.hooks.start(b)
	metacontroller := b.startMetacontroller(f)
	seen, idle, parents := len(b.audit()), metacontroller.CPU(b), float64(f.size)
	limit := time.Duration(benchSetting(b.B, "LIMIT", "900")) * time.Second
	took, done := f.create(kind, b.audit, limit)
	b.figures.add(label+"s", took.Seconds())
	if done {
		b.figures.add(label+"syncs-until-children", b.hooks.syncs(b)/parents)
		if f.rest(b.audit, metacontroller); b.outwait {
			b.awaitDeadlines(kind)
			f.rest(b.audit, metacontroller)
		}
	} else {
		fmt.Printf("%s: %snot all children existed after %s; its figures are lower bounds\n", b.Name(), label, limit)
	}
	busy := metacontroller.CPU(b) - idle
	b.figures.add(label+"writes", float64(len(fleetWrites(b.audit()[seen:], "metacontroller")))/parents)
	b.figures.add(label+"syncs", b.hooks.syncs(b)/parents)
	b.figures.add(label+"cpu-ms", float64((busy+b.hooks.CPU(b)).Milliseconds())/parents)
	b.figures.add(label+"hooks-cpu-%", 100*float64(b.hooks.CPU(b))/float64(busy))
	b.figures.add(label+"hooks-MiB", b.hooks.MiB(b, "VmRSS"))
	b.figures.add(label+"metacontroller-MiB", metacontroller.MiB(b, "VmRSS"))
	if more != nil {
		more(metacontroller)
	}
	metacontroller.Kill()
	b.hooks.Kill()
}

func (b fleetBench) awaitDeadlines(kind fleetKind) {
	kubetest.Within(b, 20*time.Minute, func() error {
		time.Sleep(3 * time.Second)
		for _, parent := range kubetest.List[kubetest.Parent](b, "", kind.resource, "") {
			if ready := meta.FindStatusCondition(parent.Status.Conditions, v1alpha1.ConditionReady); ready == nil || ready.Reason == string(v1alpha1.ReasonProgressing) {
				return fmt.Errorf("the parent in %s is still progressing", parent.Namespace)
			}
		}
		return nil
	})
}

func (b fleetBench) peer(f fleet) {
	path := os.Getenv("PEER")
	if path == "" {
		b.Skip("PEER does not name the binary of argo-rollouts-manager")
	}
	peer, err := kubetest.Start(filepath.Join(b.TempDir(), "peer.log"), []string{"NAMESPACE_SCOPED_ARGO_ROLLOUTS=true"}, path,
		"--metrics-bind-address=0", "--health-probe-bind-address=0")
	require.NoError(b, err)
	defer peer.Kill()
	f.rest(b.audit, peer)
	seen, idle := len(b.audit()), peer.CPU(b)
	took, done := f.create(fleetUpstream, b.audit, 15*time.Minute)
	require.True(b, done, "the peer did not make its children")
	f.rest(b.audit, peer)
	b.figures.add("peer-s", took.Seconds())
	b.figures.add("peer-writes", float64(len(fleetWrites(b.audit()[seen:], filepath.Base(path))))/float64(f.size))
	b.figures.add("peer-cpu-ms", float64((peer.CPU(b)-idle).Milliseconds())/float64(f.size))
	b.figures.add("peer-MiB", peer.MiB(b, "VmRSS"))
	b.figures.add("peer-change-writes", b.change(f, fleetUpstream, filepath.Base(path), peer))
}

// change counts the writes that one parent's new spec costs.
func (b fleetBench) change(f fleet, kind fleetKind, agent string, controller *kubetest.Process) float64 {
	seen := len(b.audit())
	kubetest.Kubectl(b, "-n", "fleet-0", "patch", kind.resource, "fleet", "--type=merge", "-p", `{"spec":{"version":"v1.8.0"}}`)
	f.rest(b.audit, controller)
	writes := fleetWrites(b.audit()[seen:], agent)
	require.NotEmpty(b, writes, "%s did not follow the change", agent)
	return float64(len(writes))
}

// restart counts the writes after a restart of both processes, and the objects that they changed.
func (b fleetBench) restart(f fleet, metacontroller *kubetest.Process) {
	versions := func() map[string]bool {
		all := map[string]bool{}
		for _, resource := range append(slices.Clone(rolloutChildren), fleetManagers.resource) {
			for _, object := range kubetest.List[metav1.PartialObjectMetadata](b, "", resource, "") {
				all[string(object.UID)+object.ResourceVersion] = true
			}
		}
		return all
	}
	before, seen := versions(), len(b.audit())
	metacontroller.Kill()
	b.hooks.Kill()
	b.hooks.start(b)
	b.startMetacontroller(f).Kill()
	require.GreaterOrEqual(b, b.hooks.syncs(b), float64(f.size), "every parent is synced after a restart")
	changed := versions()
	maps.DeleteFunc(changed, func(version string, _ bool) bool { return before[version] })
	b.figures.add("restart-writes", float64(len(fleetWrites(b.audit()[seen:], "metacontroller"))))
	b.figures.add("restart-changes", float64(len(changed)))
}

// BenchmarkFleetAgainstPeer creates FLEET RolloutManagers, with davit and with argo-rollouts-manager.
func BenchmarkFleetAgainstPeer(tb *testing.B) {
	b, f := newFleetBench(tb), newFleet(tb, benchSetting(tb, "FLEET", "300"))
	for round := range benchSetting(tb, "ROUNDS", "5") {
		b.peer(f)
		f.clear(fleetUpstream, b.audit)
		b.davit(f, fleetManagers, "", func(metacontroller *kubetest.Process) {
			if round == 0 {
				b.figures.add("change-writes", b.change(f, fleetManagers, "metacontroller", metacontroller))
				b.restart(f, metacontroller)
			}
		})
		f.clear(fleetManagers, b.audit)
		b.figures.add("×peer-time", b.figures["s"][round]/b.figures["peer-s"][round])
		b.figures.add("×peer-cpu", b.figures["cpu-ms"][round]/b.figures["peer-cpu-ms"][round])
	}
	b.figures.report(tb)
}

// fleetClutter makes 2,500 Secrets and 2,500 ConfigMaps of 10 KiB that belong to no controller.
func fleetClutter(tb *testing.B) {
	for resource, kind := range map[string]string{"secrets": "Secret", "configmaps": "ConfigMap"} {
		field := map[string]string{"secrets": "stringData", "configmaps": "data"}[resource]
		fleet{tb, 2500}.each("", resource, func(_ dynamic.ResourceInterface, name string) error {
			return fleetCreate(tb, "default", resource, fmt.Sprintf(`{apiVersion: v1, kind: %s, metadata: {name: %s, labels: {clutter: "yes"}}, %s: {x: %s}}`,
				kind, name, field, strings.Repeat("x", 10<<10)))
		})
		tb.Cleanup(func() {
			kubetest.Kubectl(tb, "delete", "--raw", "/api/v1/namespaces/default/"+resource+"?labelSelector=clutter")
		})
	}
}

// BenchmarkBusyCluster compares Metacontroller's memory in an empty cluster with that among objects which are not davit's.
func BenchmarkBusyCluster(tb *testing.B) {
	b := newFleetBench(tb)
	b.hooks.start(b)
	measure := func(label string) {
		for range benchSetting(tb, "ROUNDS", "3") {
			metacontroller := b.startMetacontroller(fleet{TB: tb})
			b.figures.add(label, metacontroller.MiB(b, "VmRSS"))
			metacontroller.Kill()
		}
	}
	measure("empty-MiB")
	fleetClutter(tb)
	measure("busy-MiB")
	b.figures.report(tb)
}

// BenchmarkFleetMemory creates the fleet among objects that belong to neither side, once for each way to set up Metacontroller.
func BenchmarkFleetMemory(tb *testing.B) {
	b, f := newFleetBench(tb), newFleet(tb, benchSetting(tb, "FLEET", "300"))
	fleetClutter(tb)
	for round := range benchSetting(tb, "ROUNDS", "5") {
		b.peer(f)
		f.clear(fleetUpstream, b.audit)
		for _, setup := range []struct {
			label, env, flags string
			withoutRules      bool
		}{
			{label: "tuned-"},
			{label: "limited-", env: "GOMEMLIMIT=88MiB"},
			{label: "gogc25-", env: "GOGC=25"},
			{label: "gogc25-ssa-", env: "GOGC=25", flags: "--apply-strategy=server-side-apply"},
			{label: "gogc25-ruleless-", env: "GOGC=25", withoutRules: true},
		} {
			tb.Setenv("METACONTROLLER_ENV", setup.env)
			tb.Setenv("METACONTROLLER_FLAGS", setup.flags)
			b.register(!setup.withoutRules)
			b.davit(f, fleetManagers, setup.label, nil)
			f.clear(fleetManagers, b.audit)
			of := func(name string) float64 { return b.figures[name][round] }
			b.figures.add(setup.label+"×peer-time", of(setup.label+"s")/of("peer-s"))
			b.figures.add(setup.label+"×peer-memory", (of(setup.label+"hooks-MiB")+of(setup.label+"metacontroller-MiB"))/of("peer-MiB"))
		}
	}
	b.figures.report(tb)
}

// BenchmarkFleetScale compares the cost of a parent among FLEET with that among TIMES as many.
func BenchmarkFleetScale(tb *testing.B) {
	for _, kind := range []fleetKind{fleetBuckets, fleetManagers} {
		tb.Run(kind.resource, func(tb *testing.B) {
			size, times := benchSetting(tb, "FLEET", "300"), benchSetting(tb, "TIMES", "10")
			b, large := newFleetBench(tb), newFleet(tb, size*times)
			b.outwait = true
			for round := range benchSetting(tb, "ROUNDS", "5") {
				for i, f := range []fleet{{tb, size}, large} {
					b.davit(f, kind, []string{"small-", "large-"}[i], nil)
					f.clear(kind, b.audit)
				}
				b.figures.add("×time", b.figures["large-s"][round]/b.figures["small-s"][round]/float64(times))
				b.figures.add("×cpu", b.figures["large-cpu-ms"][round]/b.figures["small-cpu-ms"][round])
			}
			b.figures.report(tb)
		})
	}
}
