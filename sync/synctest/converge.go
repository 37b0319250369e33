package synctest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

// Provide adds the related objects without which a parent never passes its first stages: those
// that its spec names, and those that its workers would make. It replaces the earlier ones,
// but not the Jobs of CronJobs and the workloads of a release.
func (w *World) Provide() {
	spec := func(path ...string) string {
		text, _, _ := unstructured.NestedString(w.Parent.Object, append([]string{"spec"}, path...)...)
		return text
	}
	w.Related = slices.DeleteFunc(slices.Clone(w.Related), func(o *Object) bool { return o.GetKind() != "Job" && o.GetKind() != "Deployment" })
	add := func(apiVersion, kind, namespace, name string) *Object {
		object := &Object{}
		object.SetAPIVersion(apiVersion)
		object.SetKind(kind)
		object.SetNamespace(namespace)
		object.SetName(name)
		if name != "" {
			w.Related = append(w.Related, object)
		}
		return object
	}
	defaults := map[string]string{"ArgoCDBootstrap": "argocd", "ClusterRolloutManager": "argo-rollouts", "BucketClass": "kube-system"}
	namespace := cmp.Or(spec("namespace"), defaults[w.Parent.GetKind()])
	add("v1", "Namespace", "", namespace)
	add("rbac.authorization.k8s.io/v1", "ClusterRole", "", spec("clusterRole"))
	if w.Parent.GetKind() == "RolloutManager" {
		add("rbac.authorization.k8s.io/v1", "ClusterRole", "", "davit-rollouts-view")
	}
	add(w.Parent.GetAPIVersion(), "ArgoCDExport", w.Parent.GetNamespace(), spec("from", "exportName"))
	sources, _, _ := unstructured.NestedSlice(w.Parent.Object, "spec", "crds")
	manifests, _, _ := unstructured.NestedSlice(w.Parent.Object, "spec", "manifests")
	for _, source := range append(sources, manifests...) {
		name, _, _ := unstructured.NestedString(source.(map[string]any), "configMapRef", "name")
		add("v1", "ConfigMap", w.Settings.Namespace, name)
	}
	applications, _, _ := unstructured.NestedSlice(w.Parent.Object, "spec", "access")
	if w.Parent.GetKind() == composite.BucketBindings.Kind {
		applications, _, _ = unstructured.NestedSlice(w.Parent.Object, "spec", "bucket", "access")
	}
	for _, application := range applications {
		bucket, suffix := cmp.Or(spec("claim", "name"), w.Parent.GetName()), fmt.Sprint(application.(map[string]any)["name"], "-keys")
		name := bucket + "-" + suffix
		if len(name) > validation.DNS1123SubdomainMaxLength {
			name = composite.Name(bucket, suffix)
		}
		w.Set(add("v1", "ConfigMap", cmp.Or(spec("claim", "namespace"), w.Parent.GetNamespace()), name), "{}", "data", "receipt.json")
	}
	if w.Parent.GetKind() == "Bucket" && spec("className") != "" {
		w.provideBinding()
	}
	dependencies, _, _ := unstructured.NestedStringSlice(w.Parent.Object, "spec", "dependsOn")
	for _, name := range dependencies {
		ready := []map[string]string{{"type": "Ready", "status": "True"}}
		w.Set(add(w.Parent.GetAPIVersion(), w.Parent.GetKind(), "", name), ready, "status", "conditions")
	}
	if w.Parent.GetKind() == "ArgoCDBootstrap" {
		record := fmt.Sprintf(`{"owner":%q,"redis":"first","root":{"exists":true}}`, w.Parent.GetUID())
		w.Set(add("v1", "ConfigMap", namespace, "davit-bootstrap"), record, "data", "record.json")
	}
}

// provideBinding adds what the class of a Bucket would: a BucketBinding that has done all that the Bucket asks.
func (w *World) provideBinding() {
	rules, err := w.Controller.Customize(w.Request(), w.Settings)
	require.NoError(w.T, err)
	i := slices.IndexFunc(rules.Rules, func(rule composite.Rule) bool { return rule.Resource == composite.BucketBindings.Plural })
	binding := Parse(w.T, `{apiVersion: davit.dev/v1alpha1, kind: BucketBinding,
		spec: {bucket: {endpoint: "https://s3.example.com", bucketName: of-a-class}},
		status: {conditions: [{type: Ready, status: "True", reason: Ready, message: It exists.}], run: {result: Succeeded, finishedAt: "2026-01-01T12:00:00Z"}}}`)
	binding.SetName(rules.Rules[i].Names[0])
	w.Set(binding, v1alpha1.BucketClaim{
		Namespace:  w.Parent.GetNamespace(),
		ObjectRef:  v1alpha1.ObjectRef{Name: w.Parent.GetName()},
		UID:        string(w.Parent.GetUID()),
		Generation: w.Parent.GetGeneration(),
	}, "spec", "claim")
	w.Related = append(w.Related, binding)
}

// Unfinished returns the children that are Jobs and have not ended.
func (w *World) Unfinished() []*Object {
	return slices.DeleteFunc(OfKind(w.Children, "Job"), func(job *Object) bool {
		return len(As[batchv1.JobStatus](w.T, job.Object["status"]).Conditions) > 0
	})
}

// Succeed ends a Job as its worker would if all went well. For an OperatorInstall's
// release that includes the report, and one Deployment among the related objects.
func (w *World) Succeed(job *Object) {
	w.Finish(job, 0)
	if job.GetLabels()["davit.dev/task"] != "release" || w.Parent.GetKind() != "OperatorInstall" {
		return
	}
	workload := Parse(w.T, `{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: vendor, name: op, uid: op, generation: 1}, spec: {replicas: 1}}`)
	workload.SetLabels(map[string]string{"davit.dev/release": composite.Name(w.Parent.GetName())})
	workload.SetCreationTimestamp(metav1.NewTime(w.Now))
	w.Related = append(slices.DeleteFunc(slices.Clone(w.Related), func(o *Object) bool { return Key(o) == Key(workload) }), workload)

	release := v1alpha1.ReleaseStatus{Job: job.GetName(), Objects: 1, Workloads: []v1alpha1.ReleaseWorkload{{
		Kind: "Deployment", Namespace: "vendor", Name: "op", UID: "op", Generation: 1, SpecHash: composite.Hash(workload.Object["spec"]),
	}}}
	for _, report := range OfKind(w.Children, "ConfigMap") {
		w.Set(report, fmt.Sprintf(`{"job":%q,"release":%s}`, job.GetName(), As[json.RawMessage](w.T, release)), "data", "report.json")
	}
}

// Converge lets every Job succeed and every workload roll out, until that changes nothing more.
func (w *World) Converge() Answer {
	answer := w.Settle()
	for range 20 {
		for _, job := range w.Unfinished() {
			w.Succeed(job)
		}
		w.RollOut()
		before := answer
		if answer = w.Settle(); same(w.T, before, answer) {
			break
		}
	}
	return answer
}
