// Package synctest builds hook requests for tests, from a parent and what earlier
// answers asked for. It does not merge or diff as Metacontroller does: tests under
// the real one prove that. It is for davit's own tests, and may change at any time.
package synctest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
)

// LastApplied is the annotation in which Metacontroller records an answer.
const LastApplied = "metacontroller.k8s.io/last-applied-configuration"

// Object is a parent, a child or a related object.
type Object = unstructured.Unstructured

// Settings are the server's defaults.
func Settings() *pod.Settings {
	return &pod.Settings{Namespace: "davit-system", WorkerImage: "davit:dev", WorkerPullPolicy: corev1.PullIfNotPresent}
}

// World is one parent with what is observed around it. Tests edit it freely.
type World struct {
	T          require.TestingT
	Controller *composite.Controller
	Settings   *pod.Settings
	Now        time.Time
	Parent     *Object
	Children   []*Object
	Related    []*Object
	// ServerSide makes Observe record an answer as server-side apply does, and not as dynamic apply.
	ServerSide bool
	// Refuses, if set, is an admission policy: a child for which it is true is not created, updated or deleted.
	Refuses func(*Object) bool
}

// New starts a world from a parent's YAML, which gets a UID and a generation if it has none.
func New(t require.TestingT, controller *composite.Controller, parent string) *World {
	w := &World{T: t, Controller: controller, Settings: Settings(), Now: time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC), Parent: Parse(t, parent)}
	w.Parent.SetUID(cmp.Or(w.Parent.GetUID(), "11111111-2222-3333-4444-555555555555"))
	w.Parent.SetGeneration(max(w.Parent.GetGeneration(), 1))
	w.Parent.SetCreationTimestamp(metav1.NewTime(w.Now))
	return w
}

// Parse reads one object from YAML or JSON.
func Parse(t require.TestingT, text string) *Object {
	document := []byte(text)
	// YAML forbids some characters that JSON allows.
	if !json.Valid(document) {
		var err error
		document, err = yaml.YAMLToJSON(document)
		require.NoError(t, err)
	}
	object := &Object{}
	require.NoError(t, object.UnmarshalJSON(document))
	return object
}

// As converts between types by way of JSON.
func As[T any](t require.TestingT, from any) T {
	text, err := json.Marshal(from)
	require.NoError(t, err)
	var to T
	require.NoError(t, kjson.Unmarshal(text, &to))
	return to
}

// Set sets a field of an object.
func (w *World) Set(object *Object, value any, path ...string) {
	require.NoError(w.T, unstructured.SetNestedField(object.Object, As[any](w.T, value), path...))
}

// SetSpec sets a field of the parent's spec, as a new generation.
func (w *World) SetSpec(value any, path ...string) {
	w.Set(w.Parent, value, append([]string{"spec"}, path...)...)
	w.Parent.SetGeneration(w.Parent.GetGeneration() + 1)
	w.Parent.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: "kubectl", Time: new(metav1.NewTime(w.Now))}})
}

// Delete marks the parent as being deleted, so that requests are for finalize.
func (w *World) Delete() { w.Parent.SetDeletionTimestamp(new(metav1.NewTime(w.Now))) }

// Request is the body that Metacontroller would send now.
func (w *World) Request() []byte {
	group := func(objects []*Object) map[string]map[string]*Object {
		groups := map[string]map[string]*Object{}
		for _, object := range objects {
			key := object.GetKind() + "." + object.GetAPIVersion()
			if groups[key] == nil {
				groups[key] = map[string]*Object{}
			}
			groups[key][object.GetNamespace()+"/"+object.GetName()] = object
		}
		return groups
	}
	body, err := json.Marshal(struct {
		Parent     *Object                       `json:"parent"`
		Children   map[string]map[string]*Object `json:"children"`
		Related    map[string]map[string]*Object `json:"related"`
		Finalizing bool                          `json:"finalizing"`
	}{w.Parent, group(w.Children), group(w.Related), w.Parent.GetDeletionTimestamp() != nil})
	require.NoError(w.T, err)
	return body
}

// Answer is a decoded response.
type Answer struct {
	Status             json.RawMessage `json:"status"`
	Children           []*Object       `json:"children"`
	ResyncAfterSeconds float64         `json:"resyncAfterSeconds"`
	Finalized          bool            `json:"finalized"`
}

// Condition returns a condition of the answer's status, or the zero value.
func (a Answer) Condition(name string) metav1.Condition {
	var status v1alpha1.Status
	if json.Unmarshal(a.Status, &status) != nil {
		return metav1.Condition{}
	}
	return *cmp.Or(meta.FindStatusCondition(status.Conditions, name), &metav1.Condition{})
}

// Reason is the reason of the Ready condition.
func (a Answer) Reason() v1alpha1.Reason {
	return v1alpha1.Reason(a.Condition(v1alpha1.ConditionReady).Reason)
}

// Message is the message of the Ready condition.
func (a Answer) Message() string { return a.Condition(v1alpha1.ConditionReady).Message }

// Stalled tells whether the Stalled condition is true.
func (a Answer) Stalled() bool {
	return a.Condition(v1alpha1.ConditionStalled).Status == metav1.ConditionTrue
}

// Ask returns the answer to the present request, and changes nothing.
func (w *World) Ask() Answer {
	response, err := w.Controller.Sync(w.Request(), w.Settings, w.Now)
	require.NoError(w.T, err)
	return As[Answer](w.T, response)
}

// Step asks, and observes the answer.
func (w *World) Step() Answer {
	answer := w.Ask()
	w.Observe(answer)
	return answer
}

// Settle steps until the answer repeats, and returns it.
func (w *World) Settle() Answer {
	last := w.Step()
	for range 20 {
		answer := w.Step()
		if same(w.T, answer, last) {
			return answer
		}
		// A real parent is gone once it is finalized, and does not ask for its children again.
		if last.Finalized && !answer.Finalized {
			return last
		}
		last = answer
	}
	require.Fail(w.T, "the answer does not settle")
	return last
}

func same(t require.TestingT, a, b Answer) bool {
	return string(As[json.RawMessage](t, a)) == string(As[json.RawMessage](t, b))
}

// Key names an object as Kind/namespace/name.
func Key(object *Object) string {
	return object.GetKind() + "/" + object.GetNamespace() + "/" + object.GetName()
}

// OfKind returns the objects of one kind.
func OfKind(objects []*Object, kind string) []*Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o *Object) bool { return o.GetKind() != kind })
}

// One returns the only observed child of a kind.
func (w *World) One(kind string) *Object {
	found := OfKind(w.Children, kind)
	require.Len(w.T, found, 1, "children of kind %s", kind)
	return found[0]
}

// Remove deletes an observed child.
func (w *World) Remove(child *Object) {
	w.Children = slices.DeleteFunc(w.Children, func(o *Object) bool { return o == child })
}

// Start gives a Job a running pod.
func (w *World) Start(job *Object) {
	w.Set(job, batchv1.JobStatus{Active: 1, Ready: new(int32(1))}, "status")
}

// Finish ends a Job now, with its worker's exit code.
func (w *World) Finish(job *Object, exitCode int32) {
	end := batchv1.JobCondition{Type: batchv1.JobComplete, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(w.Now)}
	status := batchv1.JobStatus{Succeeded: 1}
	if exitCode != 0 {
		end.Type, end.Reason = batchv1.JobFailed, batchv1.JobReasonPodFailurePolicy
		end.Message = fmt.Sprintf("Container worker for pod %s/%s-x failed with exit code %d matching FailJob rule at index 1", job.GetNamespace(), job.GetName(), exitCode)
		status = batchv1.JobStatus{Failed: 1}
	}
	status.Conditions = []batchv1.JobCondition{end}
	w.Set(job, status, "status")
}

// RollOut makes every Deployment and StatefulSet among the children ready, and those of a release.
func (w *World) RollOut() {
	for _, workload := range slices.Concat(OfKind(w.Children, "Deployment"), OfKind(w.Children, "StatefulSet"), w.ReleaseWorkloads()) {
		replicas := *cmp.Or(As[appsv1.Deployment](w.T, workload).Spec.Replicas, new(int32(1)))
		w.Set(workload, appsv1.DeploymentStatus{
			ObservedGeneration: workload.GetGeneration(),
			Replicas:           replicas, UpdatedReplicas: replicas, ReadyReplicas: replicas, AvailableReplicas: replicas,
		}, "status")
	}
}

// ReleaseWorkloads returns the related objects that a release has applied.
func (w *World) ReleaseWorkloads() []*Object {
	return slices.DeleteFunc(slices.Clone(w.Related), func(o *Object) bool { return o.GetLabels()["davit.dev/release"] == "" })
}

// Fire does what the CronJob controller does for the only CronJob: it starts a Job now, as a related object.
func (w *World) Fire() *Object {
	cronJob := w.One("CronJob")
	job := Parse(w.T, `{apiVersion: batch/v1, kind: Job}`)
	job.SetNamespace(cronJob.GetNamespace())
	job.SetName(fmt.Sprint(cronJob.GetName(), "-", w.Now.Unix()/60))
	job.SetLabels(As[batchv1.CronJob](w.T, cronJob).Spec.JobTemplate.Labels)
	job.SetCreationTimestamp(metav1.NewTime(w.Now))
	job.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(cronJob, cronJob.GroupVersionKind())})
	w.Set(cronJob, w.Now.Format(time.RFC3339), "status", "lastScheduleTime")
	w.Related = append(w.Related, job)
	return job
}

// Disown makes a child an object of nobody's, as --cascade=orphan does. The label stays.
func (w *World) Disown(child *Object) *Object {
	w.Remove(child)
	child.SetOwnerReferences(nil)
	return child
}
