package bootstrap_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
	"github.com/davit-dev/davit/sync/synctest"
	"github.com/davit-dev/davit/sync/task"
)

const parent = `
apiVersion: davit.dev/v1alpha1
kind: ArgoCDBootstrap
metadata: {name: cluster}
spec:
  repository: {url: "ssh://git@git.example.com/cluster.git", knownHosts: git.example.com ssh-ed25519 AAAA}
`

// world adds the workers' part to a synctest.World: the namespace and the record.
type world struct {
	*synctest.World

	record    *bootstrap.Record
	namespace bool
	others    []*synctest.Object
}

func newWorld(t *testing.T) *world {
	t.Helper()
	return &world{World: synctest.New(t, bootstrap.Controller(), parent)}
}

func readyWorld(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	w.seed()
	require.Equal(t, v1alpha1.ReasonReady, w.rollOut().Reason())
	return w
}

func (w *world) settle() synctest.Answer {
	w.Related = slices.Clone(w.others)
	if w.namespace {
		w.Related = append(w.Related, synctest.Parse(w.T, `{apiVersion: v1, kind: Namespace, metadata: {name: argocd}}`))
	}
	if w.record != nil {
		configMap := synctest.Parse(w.T, `{apiVersion: v1, kind: ConfigMap, metadata: {name: davit-bootstrap, namespace: argocd}}`)
		w.Set(configMap, string(synctest.As[json.RawMessage](w.T, w.record)), "data", bootstrap.RecordKey)
		w.Related = append(w.Related, configMap)
	}
	return w.Settle()
}

func (w *world) seed() {
	w.settle()
	w.namespace = true
	w.finish("crds")
	w.record = &bootstrap.Record{Owner: w.Parent.GetUID(), PublicKey: "ssh-ed25519 KEY", Redis: "first", Root: bootstrap.RootState{Exists: true}}
	w.finish("seed")
}

func (w *world) rollOut() synctest.Answer {
	for range 2 {
		w.settle()
		w.RollOut()
	}
	return w.settle()
}

// running returns the unfinished Job of a task, or nil.
func (w *world) running(name string) *synctest.Object {
	for _, job := range synctest.OfKind(w.Children, "Job") {
		if job.GetLabels()[task.Label] == name && len(synctest.As[batchv1.Job](w.T, job).Status.Conditions) == 0 {
			return job
		}
	}
	return nil
}

func (w *world) finish(name string) synctest.Answer {
	job := w.running(name)
	require.NotNil(w.T, job, "a running Job of task %s", name)
	w.Finish(job, 0)
	return w.settle()
}

func (w *world) wait(duration time.Duration) synctest.Answer {
	w.Now = w.Now.Add(duration)
	return w.settle()
}

// child returns an observed child by its Kind/name, or nil.
func (w *world) child(id string) *synctest.Object {
	for _, child := range w.Children {
		if child.GetKind()+"/"+child.GetName() == id {
			return child
		}
	}
	return nil
}

// argoCD returns Argo CD's own objects among the children.
func (w *world) argoCD() []string {
	var ids []string
	for _, child := range w.Children {
		if strings.HasPrefix(child.GetName(), "argocd-") {
			ids = append(ids, child.GetKind()+"/"+child.GetName())
		}
	}
	return ids
}

func (w *world) track(id string) {
	w.Set(w.child(id), "argocd:"+id, "metadata", "annotations", bootstrap.TrackingAnnotation)
}

// release does what the worker does.
func (w *world) release(ids ...string) {
	for _, id := range ids {
		child := w.Disown(w.child(id))
		unstructured.RemoveNestedField(child.Object, "metadata", "labels", "controller-uid")
		w.Set(child, "true", "metadata", "annotations", bootstrap.HandedOverAnnotation)
		w.others, w.record.HandedOver = append(w.others, child), append(w.record.HandedOver, id)
	}
}

func (w *world) status() v1alpha1.ArgoCDBootstrapStatus {
	return synctest.As[v1alpha1.ArgoCDBootstrap](w.T, w.Parent).Status
}

func (w *world) watchInput() bootstrap.WatchInput {
	var in bootstrap.WatchInput
	template := synctest.As[batchv1.CronJob](w.T, w.One("CronJob")).Spec.JobTemplate.Spec.Template
	require.NoError(w.T, json.Unmarshal([]byte(template.Annotations[task.InputAnnotation]), &in))
	return in
}

// writingClusterRoles names the ClusterRoles that allow a write, other than the deletion of their own binding.
func (w *world) writingClusterRoles() (names []string) {
	for _, role := range synctest.OfKind(w.Children, "ClusterRole") {
		writes := func(rule rbacv1.PolicyRule) bool {
			return !slices.Equal(rule.ResourceNames, []string{role.GetName()}) &&
				slices.ContainsFunc(rule.Verbs, func(verb string) bool { return !slices.Contains([]string{"get", "list", "watch"}, verb) })
		}
		if slices.ContainsFunc(synctest.As[rbacv1.ClusterRole](w.T, role).Rules, writes) {
			names = append(names, role.GetName())
		}
	}
	return names
}
