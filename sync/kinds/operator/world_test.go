package operator_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/synctest"
	"github.com/davit-dev/davit/sync/task"
)

const deleteAll = ", uninstall: {customResources: Delete, crds: Delete}"

var (
	ownCRD    = v1alpha1.CRDStatus{Name: "widgets.example.com", Origin: v1alpha1.CRDFromSource}
	theirsCRD = v1alpha1.CRDStatus{Name: "gadgets.example.com", Origin: v1alpha1.CRDForeign}
)

type world struct {
	*synctest.World
	t *testing.T
}

// newWorld starts the install "shop", with more text for its spec.
func newWorld(t *testing.T, spec string) world {
	t.Helper()
	w := world{synctest.New(t, operator.Controller(), `{apiVersion: davit.dev/v1alpha1, kind: OperatorInstall, metadata: {name: shop},
		spec: {namespace: shop, image: "shop:v1", crds: [{configMapRef: {name: crds}}]`+spec+`}}`), t}
	w.relate("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: davit-system, name: crds}, data: {a: first}}")
	w.relate("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}")
	w.relate("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: view}}")
	return w
}

// installed is newWorld, brought to Ready.
func installed(t *testing.T, spec string) world {
	t.Helper()
	w := newWorld(t, spec)
	w.Settle()
	w.finish("crds", 0, crds.Report{CRDs: []v1alpha1.CRDStatus{ownCRD, theirsCRD}})
	w.Settle()
	w.RollOut()
	require.Equal(t, v1alpha1.ReasonReady, w.Settle().Reason())
	return w
}

func (w world) relate(format string, args ...any) {
	w.Related = append(w.Related, synctest.Parse(w.t, fmt.Sprintf(format, args...)))
}

func (w world) unrelate(kind string) {
	w.Related = slices.DeleteFunc(w.Related, func(o *synctest.Object) bool { return o.GetKind() == kind })
}

func (w world) editSource(text string) {
	w.Set(synctest.OfKind(w.Related, "ConfigMap")[0], text, "data", "a")
}

// job returns the Job of a task, or nil.
func (w world) job(name string) (latest *synctest.Object) {
	for _, job := range synctest.OfKind(w.Children, "Job") {
		if job.GetLabels()[task.Label] == name && (latest == nil || job.Object["status"] == nil) {
			latest = job
		}
	}
	return latest
}

func inputOf[T any](w world, name string) (input T) {
	w.t.Helper()
	require.NotNil(w.t, w.job(name), "Job of task %s", name)
	text := synctest.As[batchv1.Job](w.t, w.job(name)).Spec.Template.Annotations[task.InputAnnotation]
	require.NoError(w.t, json.Unmarshal([]byte(text), &input))
	return input
}

func saying(reason v1alpha1.Reason, words string) (report crds.Report) {
	report.LastFailure = &v1alpha1.RunFailure{Reason: reason, Message: words}
	return report
}

// finish ends a task's Job as its worker would.
func (w world) finish(name string, code int32, report crds.Report) {
	w.t.Helper()
	if code == 0 {
		report.Job = w.job(name).GetName()
	}
	if report.LastFailure != nil {
		report.LastFailure.Job = w.job(name).GetName()
	}
	w.report(name, report)
	w.Finish(w.job(name), code)
}

// report writes the report of a task's Job.
func (w world) report(name string, report any) {
	w.t.Helper()
	to := inputOf[struct{ Report string }](w, name).Report
	for _, configMap := range synctest.OfKind(w.Children, "ConfigMap") {
		if configMap.GetName() == to {
			w.Set(configMap, string(synctest.As[json.RawMessage](w.t, report)), "data", task.ReportKey)
		}
	}
}

// kinds lists the kinds of the observed children of a component, operator or worker.
func (w world) kinds(component string) []string {
	var kinds []string
	for _, child := range w.Children {
		if child.GetLabels()["app.kubernetes.io/component"] == component {
			kinds = append(kinds, child.GetKind())
		}
	}
	slices.Sort(kinds)
	return kinds
}

func (w world) status() v1alpha1.OperatorInstallStatus {
	return synctest.As[v1alpha1.OperatorInstall](w.t, w.Parent).Status
}

func (w world) deployment() appsv1.Deployment {
	return synctest.As[appsv1.Deployment](w.t, w.One("Deployment"))
}
