package restore

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

// selects makes the input that of a new restore with this selection.
func (w *world) selects(text string) {
	w.input.Spec, w.input.Selection = w.input.Spec+"x", &backup.Selection{}
	require.NoError(w.t, yaml.UnmarshalStrict([]byte("{"+text+"}"), w.input.Selection))
}

func TestOneApplicationLeavesTheRestAlone(t *testing.T) {
	w := newWorld(t, argo("Application", "name: blog", "spec: {project: changed}"), argo("AppProject", "name: pay", "spec: {description: changed}"))
	w.backUp("a", settings, argo("AppProject", "name: shop", ""), argo("AppProject", "name: pay", ""), argo("AppProject", "name: blog", ""),
		argo("Application", "name: shop", "spec: {project: shop}"), argo("Application", "name: blog", "spec: {project: blog}"),
		argo("Application", "name: cards, labels: {team: payments}", "spec: {project: pay}"),
		argo("Application", "name: elsewhere, namespace: team", ""), argo("ApplicationSet", "name: shop", ""))
	w.Intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		assert.NotContains(t, r.URL.Path, "team", "it needs no right there")
		return false
	}
	w.selects("include: [{kind: Application, names: [shop]}]")
	assert.Equal(t, [4]int32{2, 0, 0, 0}, counts(w.restore()))
	assert.Equal(t, []string{"POST argocd/appprojects/shop", "POST argocd/applications/shop"}, w.objectWrites())

	w.selects("include: [{kind: Application, selector: {matchLabels: {team: payments}}}]")
	assert.Equal(t, [4]int32{1, 0, 0, 0}, counts(w.restore()))
	assert.Equal(t, []string{"POST argocd/applications/cards"}, w.objectWrites(), "a project that exists stays as it is")
}

func TestPruneKeepsWithinTheFilter(t *testing.T) {
	const payments = ", labels: {team: payments}"
	w := newWorld(t, argo("Application", "name: new"+payments, ""), argo("Application", "name: spared"+payments, ""),
		argo("Application", "name: joined"+payments, ""), argo("Application", "name: other", ""), argo("AppProject", "name: p"+payments, ""),
		argo("Application", "name: frozen, labels: {frozen: 'yes'}", ""))
	w.input.Prune = true
	w.input.Backup = w.backUp("a", argo("Application", "name: cards"+payments, ""), argo("Application", "name: joined", ""), argo("Application", "name: frozen"+payments, ""))
	w.selects(`include: [{kind: Application, selector: {matchLabels: {team: payments}}}],
		exclude: [{kind: Application, names: [spared]}, {kind: Application, selector: {matchLabels: {frozen: "yes"}}}]`)
	w.restore()
	assert.Equal(t, []string{"POST argocd/applications/cards", "DELETE argocd/applications/new"}, w.objectWrites())
}

func TestMistakenSelectionWritesNothing(t *testing.T) {
	w := newWorld(t)
	w.manifest.Origin.Namespace = "old"
	w.backUp("a", argo("Application", "name: shop", ""), argo("Application", "name: shop, namespace: team", ""))
	for _, c := range []struct {
		selection string
		want      task.Failure
		text      string
	}{
		{"include: [{kind: Application, names: [shop, shpo]}]", backup.NothingMatched, "spec.include[0] matches no Application shpo in argocd-backup-"},
		{"include: [{kind: Application}, {kind: Application, selector: {matchLabels: {a: b}}}]", backup.NothingMatched, "spec.include[1] matches no Application"},
		{"exclude: [{kind: Secret, names: [typo]}], namespaceMapping: {team: team}", backup.NothingMatched, "spec.exclude[0] matches no Secret typo"},
		{"exclude: [{kind: Application}]", backup.NothingMatched, "leave nothing to restore"},
		{"include: [{kind: Application, names: [shop]}]", backup.MappingMissing, "that the original may still use: team"},
		{"include: [{kind: Application, names: [shop]}], namespaceMapping: {team: team}", backup.ObjectAmbiguous, "in each of old, team"},
		{"namespaceMapping: {taem: drill}", backup.NothingMatched, "no namespace taem; its other namespaces are: team"},
		{"namespaceMapping: {old: drill}", backup.NothingMatched, "Argo CD's own namespace"},
		{"namespaceMapping: {team: argocd}", backup.BackupAmbiguous, "would become Application argocd/shop"},
	} {
		w.selects(c.selection)
		w.refuses(c.want, c.text)
	}
	w.selects("include: [{kind: Application, names: [shop], namespaces: [team]}], namespaceMapping: {'*': '*'}")
	w.restore()
	assert.Equal(t, []string{"POST team/applications/shop"}, w.objectWrites())
}

func TestNamespaceMapping(t *testing.T) {
	w := newWorld(t)
	w.backUp("a", `{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cmd-params-cm}, data: {application.namespaces: "a, b, c"}}`,
		argo("AppProject", "name: p", `spec: {sourceNamespaces: ["/^[ab]$/", c]}`),
		argo("Application", "name: x, namespace: a", ""), argo("Application", "name: x, namespace: b", ""), argo("Application", "name: x, namespace: c", ""))
	w.selects(`namespaceMapping: {a: copy, b: ""}`)
	notes := strings.Join(w.restore().Notes, " ")
	assert.ElementsMatch(t, []string{"POST copy/applications/x", "POST c/applications/x"}, w.objectWrites()[2:])
	assert.Contains(t, notes, "Skipped namespaces: b.")
	assert.Contains(t, notes, "Restart Argo CD's pods")
	assert.Contains(t, w.Object("argocd/configmaps/argocd-cmd-params-cm"), `"copy,c"`)
	assert.Contains(t, w.Object("argocd/appprojects/p"), `["/^[ab]$/","copy","c"]`)
}

func TestDrillReachesNothingOfTheOriginal(t *testing.T) {
	const (
		finalizer = "finalizers: [resources-finalizer.argocd.argoproj.io]"
		mark      = `annotations: {davit.dev/drill: "true"}`
		live      = "destination: {name: production, namespace: shop}, sourceHydrator: {syncSource: {targetBranch: live}}"
		stranded  = `destination: {server: "https://drill.invalid", namespace: shop}`
	)
	w := newWorld(t)
	w.input.Drill = true
	w.backUp("a", secret("name: argocd-secret"), secret("name: argo-ssh-key"),
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}, data: {url: here, oidc.config: "clientSecret: canary"}}`,
		argo("AppProject", "name: p, "+finalizer, `spec: {sourceNamespaces: ["*"], destinations: [{name: "*"}], roles: [{name: ci, jwtTokens: [{iat: 1}]}]},
			status: {jwtTokensByRole: {ci: {items: [{iat: 1}]}}}`),
		argo("Application", "name: app, labels: {app.kubernetes.io/instance: root}, "+finalizer, "spec: {syncPolicy: {automated: {}}, "+live+"}"),
		argo("Application", "name: app, namespace: team", ""),
		argo("ApplicationSet", "name: set, "+finalizer,
			"spec: {templatePatch: x, template: {metadata: {"+finalizer+"}, spec: {"+live+"}}, generators: [{list: {template: {spec: {"+live+"}}}}]}"))
	assert.Contains(t, w.restore().Notes, "Skipped namespaces: team.")
	assert.Empty(t, w.Object("team/applications/app")+w.Object("argocd/configmaps/davit-succession"))
	assert.Empty(t, w.All("secrets"))
	assert.Contains(t, w.Object("argocd/configmaps/argocd-cm"), `"data":{"url":"here"}`)
	w.assertObject("argocd/appprojects/p", argo("AppProject", "name: p, namespace: argocd", "spec: {sourceNamespaces: [], roles: [{name: ci}]}"))
	w.assertObject("argocd/applications/app", argo("Application", "name: app, namespace: argocd, "+mark, "spec: {syncPolicy: {}, "+stranded+"}"))
	w.assertObject("argocd/applicationsets/set", argo("ApplicationSet", "name: set, namespace: argocd, "+mark,
		"spec: {template: {metadata: {}, spec: {"+stranded+"}}, generators: [{list: {template: {spec: {"+stranded+"}}}}], syncPolicy: {preserveResourcesOnDeletion: true}}"))
}

func TestDrillIsRepeatedButChangesNoApplicationInService(t *testing.T) {
	w := newWorld(t)
	w.input.Drill = true
	w.backUp("a", argo("Application", "name: app", "spec: {project: old}"))
	w.restore()
	w.input.Spec += "x"
	assert.EqualValues(t, 1, w.restore().Unchanged)

	serving := argo("Application", "name: app, namespace: argocd", "spec: {syncPolicy: {automated: {}}}")
	w.Remove("argocd/applications/app")
	w.Put(serving)
	w.input.Spec += "x"
	_, err := w.Run(Worker, w.input)
	require.Equal(t, task.InvalidInput, task.FailureOf(err))
	require.ErrorContains(t, err, "what no drill made: Application argocd/app")
	w.assertObject("argocd/applications/app", serving)
}

func TestOtherNamespacesAreReachedAsTheSharedAccount(t *testing.T) {
	w := newWorld(t)
	w.backUp("a", settings, argo("Application", "name: app, namespace: team", ""))
	granted, writers := "nobody", map[string]string{}
	w.Intercept = func(rw http.ResponseWriter, r *http.Request) bool {
		user := r.Header.Get("Impersonate-User")
		if strings.HasSuffix(r.URL.Path, "/selfsubjectaccessreviews") && user != granted {
			_, _ = rw.Write([]byte(`{"status":{"allowed":false}}`))
			return true
		}
		writers[r.URL.Path] = user
		return false
	}
	_, err := w.Run(Worker, w.input)
	require.Equal(t, task.AccessDenied, task.FailureOf(err))
	require.ErrorContains(t, err, "--clusterrole=davit-backup --serviceaccount=argocd:davit-restore")

	// A grant to the restore's own account still counts.
	for _, granted = range []string{"system:serviceaccount:argocd:davit-restore", ""} {
		w.input.Spec += "x"
		w.restore()
		assert.Equal(t, granted, writers["/apis/argoproj.io/v1alpha1/namespaces/team/applications"])
		assert.Empty(t, writers["/api/v1/namespaces/argocd/configmaps/argocd-cm"])
	}
	assert.Equal(t, "app", gjson.Get(w.Object("team/applications/app"), "metadata.name").Str)
}

func TestPoliciesFollowTheMapping(t *testing.T) {
	w := newWorld(t)
	rule := func(object, effect string) string {
		return "p, role:dev, applications, sync, " + object + ", " + effect
	}
	csv := func(rules ...string) string { return strings.Join(rules, "\n") }
	w.backUp("a", fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-rbac-cm}, data: {policy.teams.csv: %q}}",
		csv(rule("*/team-a/db", "deny"), rule("shop/team-?/*", "deny"), rule("shop/team-*/*", "allow"), rule("shop/*", "allow"), "g, team-a, role:dev")),
		argo("AppProject", "name: shop", fmt.Sprintf("spec: {roles: [{name: dev, policies: [%q, %q]}]}", rule("shop/team-a/*", "allow"), rule("shop/team-a*", "deny"))),
		argo("Application", "name: cart, namespace: team-a", ""))
	w.selects("namespaceMapping: {team-a: team-north}")
	notes := w.restore().Notes
	assert.Equal(t, csv(rule("*/team-north/db", "deny"), rule("shop/team-?/*", "deny"), rule("shop/team-north/*", "deny"), rule("shop/team-*/*", "allow"), rule("shop/*", "allow"), "g, team-a, role:dev"),
		gjson.Get(w.Object("argocd/configmaps/argocd-rbac-cm"), `data.policy\.teams\.csv`).Str)
	assert.Equal(t, rule("shop/team-north/*", "allow"), gjson.Get(w.Object("argocd/appprojects/shop"), "spec.roles.0.policies.0").Str)
	assert.Equal(t, []string{fmt.Sprintf(noteUnfollowed, "team-a in shop")}, notes)
}

func TestASetsProjectIsFollowedThroughItsTemplate(t *testing.T) {
	w := newWorld(t)
	set := func(name, project, rest string) string {
		return argo("ApplicationSet", "name: "+name, `spec: {generators: [{list: {elements: [{team: shop}]}}], template: {spec: {project: "`+project+`"}}}, `+rest)
	}
	w.backUp("a", argo("AppProject", "name: shop", ""), argo("AppProject", "name: blog", ""), argo("AppProject", "name: p-git", ""),
		argo("Application", "name: generated", "spec: {project: p-git}"),
		set("listed", "{{.team}}", ""), set("git", "p-{{path}}", "status: {resources: [{name: generated}]}"), set("unknown", "x-{{y}}", ""))
	w.selects("include: [{kind: ApplicationSet}]")
	assert.Contains(t, strings.Join(w.restore().Notes, ""), "was not restored: unknown.")
	assert.ElementsMatch(t, []string{"POST argocd/appprojects/shop", "POST argocd/appprojects/p-git"}, w.objectWrites()[:2])
	assert.Len(t, w.All("appprojects"), 2)
}
