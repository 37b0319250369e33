package order

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
)

func ref(name string) argocd.Ref {
	if strings.HasPrefix(name, "set") {
		return argocd.Ref{Kind: argocd.ApplicationSet, Namespace: "argocd", Name: name}
	}
	return argocd.Ref{Kind: argocd.Application, Namespace: "argocd", Name: name}
}

func state(t *testing.T, fields string) *argocd.State {
	text, err := yaml.YAMLToJSON([]byte("{" + fields + "}"))
	require.NoError(t, err)
	return argocd.ReadState(text)
}

// lists is the status of a parent, whose children all have the same further fields.
func lists(fields string, children ...string) string {
	for i, name := range children {
		children[i] = fmt.Sprintf("{group: argoproj.io, kind: %s, namespace: argocd, name: %s, %s}", ref(name).Kind.Name, name, fields)
	}
	return "resources: [" + strings.Join(children, ", ") + "]"
}

func names(refs []argocd.Ref) string {
	var list []string
	for _, ref := range refs {
		list = append(list, ref.Name)
	}
	slices.Sort(list)
	return strings.Join(list, " ")
}

const good = "sync: {status: Synced}, health: {status: Healthy}"

func TestWhatWaits(t *testing.T) {
	const auto = "destination: {name: in-cluster}, syncPolicy: {automated: {}}"
	app := func(spec string, children ...string) string {
		return "spec: {" + spec + "}, status: {" + good + ", " + lists("", children...) + "}"
	}
	for name, c := range map[string]struct {
		objects      map[string]string
		paused, sync string
	}{
		"all below the top":            {map[string]string{"a": app(auto, "b"), "b": app(auto, "set"), "set": app("", "c"), "c": app(auto)}, "b c set", ""},
		"nothing in a cycle":           {map[string]string{"a": app(auto, "b"), "b": app(auto, "a", "c"), "c": app(auto)}, "c", ""},
		"never the root":               {map[string]string{"root": app(auto, "b"), "b": app(auto, "root")}, "b", ""},
		"not for another cluster":      {map[string]string{"a": app("destination: {name: edge}, syncPolicy: {automated: {}}", "b"), "b": app(auto)}, "", ""},
		"for one that davit syncs":     {map[string]string{"a": app("destination: {name: in-cluster}", "b"), "b": app(auto)}, "b", "a"},
		"not for one that nobody does": {map[string]string{"a": strings.Replace(app("destination: {name: in-cluster}", "b"), "Synced", "OutOfSync", 1), "b": app(auto)}, "", ""},
		"not for one that was broken":  {map[string]string{"a": strings.Replace(app(auto, "b"), "Synced", "Unknown", 1), "b": app(auto)}, "", ""},
		"RollingSync syncs by itself":  {map[string]string{"set": app("strategy: {type: RollingSync}", "c"), "c": app("destination: {name: in-cluster}")}, "", ""},
		"not for a set that never updates": {
			map[string]string{"a": app(auto, "set"), "set": app("syncPolicy: {applicationsSync: create-only}", "c"), "c": app(auto)}, "set", "",
		},
	} {
		var saved Saved
		for _, object := range slices.Sorted(maps.Keys(c.objects)) {
			saved.Add(ref(object), state(t, c.objects[object]), func(namespace string) string { return namespace })
		}
		order := saved.Order(Target{Lost: true, Root: ref("root"), New: func(argocd.Ref) bool { return true }})
		assert.Equal(t, c.paused, names(slices.Collect(maps.Keys(order.Paused))), name)
		maps.DeleteFunc(order.Plan, func(_ argocd.Ref, step Step) bool { return step.Sync == nil })
		assert.Equal(t, c.sync, names(slices.Collect(maps.Keys(order.Plan))), name)
	}
}

func TestARecoveryFromABackupThatWasMadeDuringAnother(t *testing.T) {
	var pending Pending
	pending.Pack(Plan{ref("shop"): {Parent: ref("teams"), Synced: true, Awaited: true, Sync: []byte(`{"sync":{"revision":"v1"}}`)}})
	plan, err := pending.Plan()
	require.NoError(t, err)
	saved := Saved{Pending: plan}
	same := func(namespace string) string { return namespace }
	saved.Add(ref("shop"), state(t, "spec: {destination: {name: in-cluster}}"), same)
	saved.Add(ref("teams"), state(t, "spec: {destination: {name: in-cluster}, syncPolicy: {automated: {}}}"), same)
	order := saved.Order(Target{Lost: true, New: func(argocd.Ref) bool { return true }})
	assert.Equal(t, plan, order.Plan)
	assert.True(t, order.Paused[ref("shop")])
}

func TestLook(t *testing.T) {
	const failed = `status: {sync: {status: OutOfSync}, health: {status: Missing},
		operationState: {phase: Failed, message: no CRD, startedAt: "2026-01-01T%s:00:00Z", operation: {initiatedBy: {%s}}}}`
	progress := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	const waits = "argocd/shop waits for its turn in root."
	for name, c := range map[string]struct {
		root, shop            string
		paused, byHand, stuck bool
		missing, action       string
	}{
		"it is back":                  {shop: "status: {" + good + "}"},
		"its hooks still run":         {shop: "operation: {}, status: {" + good + "}", missing: "argocd/shop is Synced and Healthy."},
		"Git is ahead of a hand":      {byHand: true, shop: "status: {sync: {status: OutOfSync}, health: {status: Healthy}, operationState: {phase: Succeeded}}"},
		"it failed too early":         {shop: fmt.Sprintf(failed, "11", "automated: true"), missing: "argocd/shop is OutOfSync and Missing: no CRD.", action: "sync"},
		"it failed since":             {shop: fmt.Sprintf(failed, "13", "automated: true"), missing: "argocd/shop is OutOfSync and Missing: no CRD."},
		"a person's sync failed":      {shop: fmt.Sprintf(failed, "11", "username: admin"), missing: "argocd/shop is OutOfSync and Missing: no CRD."},
		"it was deleted":              {root: "status: {" + good + ", " + lists("", "shop") + "}", missing: "argocd/shop was deleted."},
		"nothing of it has survived":  {byHand: true, shop: "status: {sync: {status: OutOfSync}, health: {status: Missing}}", missing: "argocd/shop is OutOfSync and Missing.", action: "sync"},
		"it runs at a later revision": {byHand: true, shop: "status: {sync: {status: OutOfSync}, health: {status: Healthy}}", missing: "argocd/shop is OutOfSync and Healthy."},
		"its health may be stale":     {shop: "status: {sync: {status: Synced}, health: {status: Progressing}}", missing: "argocd/shop is Synced and Progressing.", action: "refresh"},
		"its parent has left Git":     {},
		"its parent has long given up": {root: "status: {sync: {status: Unknown}, conditions: [{type: ComparisonError, message: no path}]}", shop: "status: {}", paused: true, stuck: true,
			missing: waits + " That is Unknown and Unknown: no path.", action: "release"},
		"it has left Git":            {root: "status: {" + good + "}"},
		"its parent has not looked":  {root: "status: {}", shop: "status: {}", paused: true, missing: waits},
		"its wave has not come":      {root: "status: {sync: {status: OutOfSync}, " + lists("status: OutOfSync", "shop") + "}", shop: "status: {}", paused: true, missing: waits},
		"its parent ignores a pause": {root: "status: {" + good + ", " + lists("status: Synced", "shop") + "}", shop: "status: {}", paused: true, missing: waits, action: "release"},
		"its parent is gone":         {shop: "status: {}", paused: true, missing: waits, action: "release"},
	} {
		step := Step{Parent: ref("root"), Synced: true, Awaited: true}
		if c.byHand {
			step.Sync, step.IfMissing = []byte("{}"), true
		}
		live := map[argocd.Ref]Live{}
		if c.root != "" {
			live[ref("root")] = Live{State: state(t, c.root)}
		}
		if c.shop != "" {
			live[ref("shop")] = Live{state(t, c.shop), c.paused}
		}
		look := Plan{ref("shop"): step}.Look(live, progress, c.stuck)
		words := strings.Join(look.Missing, "")
		assert.True(t, words == c.missing || c.missing == waits && strings.HasPrefix(words, waits), "%s: %s", name, words)
		assert.Equal(t, c.action, strings.Repeat("sync", len(look.Sync))+strings.Repeat("release", len(look.Release))+strings.Repeat("refresh", len(look.Settling)), name)
		assert.Equal(t, c.missing == "", look.Progress && len(look.Left) == 0, name)
	}
}

func TestPausesThatTheParentIgnoresEndWaveByWave(t *testing.T) {
	step := Step{Parent: ref("root"), Synced: true, Awaited: true}
	live := map[argocd.Ref]Live{
		ref("root"):     {State: state(t, "status: {"+good+", "+lists("status: Synced", "platform", "shop")+"}")},
		ref("platform"): {state(t, ""), true},
		ref("shop"):     {state(t, `metadata: {annotations: {argocd.argoproj.io/sync-wave: "1"}}`), true},
	}
	assert.Equal(t, "platform", names(Plan{ref("platform"): step, ref("shop"): step}.Look(live, time.Time{}, false).Release))
	assert.Equal(t, "shop", names(Plan{ref("shop"): step}.Look(live, time.Time{}, false).Release))
}
