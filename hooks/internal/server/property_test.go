package server

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/davit-dev/davit/hooks/internal/testing/specgen"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds"
	"github.com/davit-dev/davit/sync/synctest"
	"github.com/davit-dev/davit/sync/task"
)

// TestMain makes the properties seeded and quick. To search further:
// go test ./hooks/internal/server -run Propert -rapid.seed=0 -rapid.checks=5000
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "20", "rapid.steps": "12", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func generator(t *testing.T) *specgen.Generator {
	t.Helper()
	g, err := specgen.New("../../../manifests/examples")
	require.NoError(t, err)
	return g
}

func worldOf(t *rapid.T, parent *synctest.Object) *synctest.World {
	text, err := parent.MarshalJSON()
	require.NoError(t, err)
	w := synctest.New(t, kinds.Find(parent.GetKind()), string(text))
	w.ServerSide = rapid.Bool().Draw(t, "server-side apply")
	w.Provide()
	return w
}

// forEachKind checks a property, which returns whether its parent became Ready. A property
// that no parent of a kind takes that far has not reached the later stages, and fails.
func forEachKind(t *testing.T, controllers []*composite.Controller, property func(*rapid.T, *synctest.World) (ready bool)) {
	t.Helper()
	specs := generator(t)
	for _, controller := range controllers {
		t.Run(controller.Parent.Kind, func(t *testing.T) {
			t.Parallel()
			anyReady := false
			rapid.Check(t, func(t *rapid.T) {
				anyReady = property(t, worldOf(t, specs.Parent(controller.Parent.Kind).Draw(t, "parent"))) || anyReady
			})
			require.True(t, anyReady, "no parent became Ready")
		})
	}
}

func isReady(answer synctest.Answer) bool { return answer.Reason() == v1alpha1.ReasonReady }

// A spec is either refused or leads to Ready, unless it asks davit to wait.
func TestPropertyThatEachKindBecomesReady(t *testing.T) {
	forEachKind(t, kinds.All(), func(t *rapid.T, w *synctest.World) bool {
		answer := w.Converge()
		want := []v1alpha1.Reason{v1alpha1.ReasonReady, v1alpha1.ReasonInvalidSpec, v1alpha1.ReasonSuspended}
		if idle, _, _ := unstructured.NestedBool(w.Parent.Object, "spec", "idle"); idle {
			want = []v1alpha1.Reason{v1alpha1.ReasonRefusedByClass, v1alpha1.ReasonInvalidSpec}
		}
		require.Contains(t, want, answer.Reason(), answer.Message())
		checkAnswer(t, w, answer)
		return isReady(answer)
	})
}

var exitCodes = []int32{0, 1, task.Unreachable.Code, task.AccessDenied.Code, 137}

// life is one parent to which anything happens.
type life struct {
	*synctest.World
	specs *specgen.Generator
	// statuses are those that were answered, for a request with a stale parent.
	statuses []any
	// wanted are the long-running children that the present spec has asked for.
	wanted map[string]bool
	ready  bool
}

// noteWanted counts only what the spec asks for: what an earlier spec wanted is kept for a while, and may then go.
func (l *life) noteWanted() {
	clear(l.wanted)
	fresh := synctest.New(l.T, l.Controller, string(synctest.As[json.RawMessage](l.T, l.Parent)))
	delete(fresh.Parent.Object, "status")
	fresh.Provide()
	for _, child := range fresh.Converge().Children {
		if slices.Contains([]string{"Deployment", "StatefulSet", "CronJob"}, child.GetKind()) {
			l.wanted[synctest.Key(child)] = true
		}
	}
}

func (l *life) pick(t *rapid.T, children []*synctest.Object) *synctest.Object {
	if len(children) == 0 {
		t.Skip("no such child")
	}
	return children[rapid.IntRange(0, len(children)-1).Draw(t, "child")]
}

func (l *life) events() map[string]func(*rapid.T) {
	jobs := func() []*synctest.Object { return synctest.OfKind(slices.Concat(l.Children, l.Related), "Job") }
	return map[string]func(*rapid.T){
		"":                    l.sync,
		"all goes well":       func(*rapid.T) { l.Converge() },
		"a Job starts":        func(t *rapid.T) { l.Start(l.pick(t, jobs())) },
		"a child is deleted":  func(t *rapid.T) { l.Remove(l.pick(t, l.Children)) },
		"a child terminates":  func(t *rapid.T) { l.pick(t, l.Children).SetDeletionTimestamp(new(metav1.NewTime(l.Now))) },
		"a child turns stale": func(t *rapid.T) { delete(l.pick(t, l.Children).Object, "status") },
		"status is lost":      func(*rapid.T) { delete(l.Parent.Object, "status") },
		"a Job ends": func(t *rapid.T) {
			l.Finish(l.pick(t, jobs()), rapid.SampledFrom(exitCodes).Draw(t, "exit code"))
		},
		"the CronJob fires": func(t *rapid.T) {
			l.pick(t, synctest.OfKind(l.Children, "CronJob"))
			l.Now = l.Now.Add(time.Minute)
			l.Fire()
		},
		"a workload of the release is edited": func(t *rapid.T) { l.Set(l.pick(t, l.ReleaseWorkloads()), 7, "spec", "replicas") },
		"a workload of the release is deleted": func(t *rapid.T) {
			gone := l.pick(t, l.ReleaseWorkloads())
			l.Related = slices.DeleteFunc(slices.Clone(l.Related), func(o *synctest.Object) bool { return o == gone })
		},
		"status is stale": func(t *rapid.T) {
			l.Parent.Object["status"] = l.statuses[rapid.IntRange(0, len(l.statuses)-1).Draw(t, "status")]
		},
		"time passes": func(t *rapid.T) {
			l.Now = l.Now.Add(rapid.SampledFrom([]time.Duration{time.Second, 2 * time.Minute, 48 * time.Hour}).Draw(t, "time"))
		},
		"the run annotation changes": func(t *rapid.T) {
			l.Parent.SetAnnotations(map[string]string{"davit.dev/run": rapid.StringN(1, 8, -1).Draw(t, "run")})
		},
		"the spec changes": func(t *rapid.T) {
			l.SetSpec(l.specs.Change(t, l.Parent).Object["spec"])
			l.Provide()
			l.noteWanted()
		},
		"the parent is deleted": func(t *rapid.T) {
			if rapid.IntRange(0, 3).Draw(t, "really") > 0 || l.Parent.GetDeletionTimestamp() != nil {
				t.Skip("not yet")
			}
			l.Delete()
			clear(l.wanted)
		},
	}
}

func (l *life) sync(t *rapid.T) {
	answer := l.Ask()
	require.Equal(t, answer, l.Ask(), "the same request gets the same answer")
	checkAnswer(t, l.World, answer)
	for _, child := range l.Children {
		key := synctest.Key(child)
		answered := slices.ContainsFunc(answer.Children, func(o *synctest.Object) bool { return synctest.Key(o) == key })
		require.True(t, answered || !l.wanted[key], "%s is dropped, though the spec asks for it", key)
	}
	if isReady(answer) {
		l.checkReleaseIsAsApplied(t, answer)
	}
	l.Observe(answer)
	l.statuses = append(l.statuses, l.Parent.Object["status"])
	l.ready = l.ready || isReady(answer)
}

func (l *life) checkReleaseIsAsApplied(t *rapid.T, answer synctest.Answer) {
	if !gjson.GetBytes(answer.Status, "release").Exists() {
		return
	}
	workloads := l.ReleaseWorkloads()
	require.Len(t, workloads, 1, "Ready without its workload")
	require.EqualValues(t, 1, workloads[0].Object["spec"].(map[string]any)["replicas"], "Ready with an edited workload")
}

// forSomeParents checks a property of the Ready parents for which applies holds. It fails for a kind that has none.
func forSomeParents(t *testing.T, names []string, applies func(*synctest.World) bool, property func(*rapid.T, *life)) {
	t.Helper()
	var controllers []*composite.Controller
	for _, name := range names {
		controllers = append(controllers, kinds.Find(name))
	}
	specs := generator(t)
	forEachKind(t, controllers, func(t *rapid.T, w *synctest.World) bool {
		if !isReady(w.Converge()) || !applies(w) {
			return false
		}
		property(t, &life{World: w, specs: specs})
		return true
	})
}

func TestPropertyThatReadyFollowsTheLastScheduledRun(t *testing.T) {
	scheduled := func(w *synctest.World) bool { return len(synctest.OfKind(w.Children, "CronJob")) > 0 }
	forSomeParents(t, []string{"ArgoCDBootstrap", "ArgoCDExport", "Bucket"}, scheduled, func(t *rapid.T, l *life) {
		for _, code := range rapid.SliceOfN(rapid.SampledFrom(exitCodes), 1, 4).Draw(t, "exit codes") {
			l.Now = l.Now.Add(time.Minute)
			l.Finish(l.Fire(), code)
			l.sync(t)
			answer := l.Settle()
			require.Equal(t, code == 0, isReady(answer), answer.Message())
		}
	})
}

func TestPropertyThatADamagedReleaseIsRepaired(t *testing.T) {
	released := func(w *synctest.World) bool { return len(w.ReleaseWorkloads()) > 0 }
	forSomeParents(t, []string{"OperatorInstall"}, released, func(t *rapid.T, l *life) {
		damages := []string{"a workload of the release is edited", "a workload of the release is deleted"}
		for _, damage := range rapid.SliceOfN(rapid.SampledFrom(damages), 1, 5).Draw(t, "damages") {
			l.events()[damage](t)
			l.sync(t)
			require.False(t, isReady(l.Settle()))
			l.Now = l.Now.Add(5 * time.Minute)
			require.True(t, isReady(l.Converge()))
		}
	})
}

func TestPropertiesOfALife(t *testing.T) {
	specs := generator(t)
	forEachKind(t, kinds.All(), func(t *rapid.T, w *synctest.World) bool {
		l := &life{World: w, specs: specs, wanted: map[string]bool{}}
		l.noteWanted()
		if rapid.Bool().Draw(t, "begins well") {
			l.Converge()
		}
		t.Repeat(l.events())
		checkAnswer(t, l.World, l.Settle())
		return l.ready
	})
}

// A cluster-scoped parent adopts labelled objects from every namespace, so any tenant can give it children.
func TestPropertyThatForgedChildrenChangeNothing(t *testing.T) {
	clusterScoped := slices.DeleteFunc(kinds.All(), func(c *composite.Controller) bool { return !c.Parent.Cluster })
	forEachKind(t, clusterScoped, func(t *rapid.T, w *synctest.World) (ready bool) {
		forged := map[string]*synctest.Object{}
		for step := range 40 {
			honest, children := w.Ask(), w.Children
			w.Children = slices.AppendSeq(slices.Clone(children), maps.Values(forged))
			require.JSONEq(t, string(honest.Status), string(w.Ask().Status), "step %d", step)
			if honest.Finalized {
				break
			}

			w.Children = children
			w.Observe(honest)
			w.RollOut()
			for _, job := range w.Unfinished() {
				w.Succeed(job)
			}
			for _, child := range w.Children {
				if child.GetNamespace() != "" {
					// It is held by a finalizer of the tenant's, so it never goes.
					twin := child.DeepCopy()
					twin.SetNamespace("forger")
					twin.SetDeletionTimestamp(new(metav1.NewTime(w.Now)))
					forged[synctest.Key(twin)] = twin
				}
			}
			if isReady(honest) {
				ready = true
				w.Delete()
			}
		}
		return ready
	})
}

// Two parents may want one name only where a related rule lets sync see the clash.
func TestPropertyThatNamesDoNotClash(t *testing.T) {
	specs := generator(t)
	forEachKind(t, kinds.All(), func(t *rapid.T, first *synctest.World) (ready bool) {
		other := kinds.All()[rapid.IntRange(0, len(kinds.All())-1).Draw(t, "other kind")]
		worlds := []*synctest.World{first}
		for _, c := range []*composite.Controller{first.Controller, other} {
			worlds = append(worlds, worldOf(t, specs.Parent(c.Parent.Kind).Draw(t, "parent")))
		}
		owners := map[string]*synctest.World{}
		for i, w := range worlds {
			w.Parent.SetUID(types.UID(composite.Hash(i)))
			if !w.Controller.Parent.Cluster {
				w.Parent.SetNamespace(w.Settings.Namespace)
			}
			w.Provide()
			ready = isReady(w.Converge()) && w == first || ready
			for _, child := range w.Children {
				owner := owners[synctest.Key(child)]
				if owner != nil && synctest.Key(owner.Parent) != synctest.Key(w.Parent) && !watches(t, w, owner, child) && !watches(t, owner, w, child) {
					t.Fatalf("%s and %s both want %s", synctest.Key(owner.Parent), synctest.Key(w.Parent), synctest.Key(child))
				}
				owners[synctest.Key(child)] = w
			}
		}
		return ready
	})
}

// watches tells whether a parent's related rules show it the child, or the rival itself.
func watches(t *rapid.T, w, rival *synctest.World, child *synctest.Object) bool {
	rules, err := w.Controller.Customize(w.Request(), w.Settings)
	require.NoError(t, err)
	i := slices.IndexFunc(w.Controller.Children, func(r composite.Resource) bool { return r.Kind == child.GetKind() })
	return slices.ContainsFunc(rules.Rules, func(rule composite.Rule) bool {
		named := rule.Resource == w.Controller.Children[i].Plural && rule.Namespace == child.GetNamespace() && slices.Contains(rule.Names, child.GetName())
		return named || rule.Resource == rival.Controller.Parent.Plural
	})
}
