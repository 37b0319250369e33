package composite

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/internal/fields"
)

// workerInput is where a CronJob holds what its worker does, which no admission controller has cause to rewrite.
var workerInput = []string{"spec", "jobTemplate", "spec", "template", "metadata", "annotations", v1alpha1.Group + "/input"}

// difference returns the first field in which an observed child is not what was asked.
// Metacontroller does not report a write that failed, so only this shows one.
func (c child) difference(observed *Observed) (field string, differs bool) {
	if observed.group == Jobs.group() {
		return "", false // A Job is never updated.
	}
	var asked map[string]any
	if err := kjson.Unmarshal(c.json, &asked); err != nil {
		return "", true
	}
	delete(asked, "apiVersion")
	delete(asked, "kind")
	unstructured.RemoveNestedField(asked, "metadata", "name")
	unstructured.RemoveNestedField(asked, "metadata", "namespace")

	if c.hash != "" && c.hash == observed.Annotation(hashAnnotation) {
		// The hash shows that this answer was accepted. Admission controllers often
		// rewrite images and labels on the way, so only the other fields are compared.
		input, _, _ := unstructured.NestedString(asked, workerInput...)
		unstructured.RemoveNestedField(asked, "spec", "template")
		unstructured.RemoveNestedField(asked, "spec", "jobTemplate")
		if input != "" {
			_ = unstructured.SetNestedField(asked, input, workerInput...) // its path was just cleared
		}
		return fields.Lacks(map[string]any{"spec": lenient[any](observed.content["spec"])}, map[string]any{"spec": asked["spec"]})
	}
	if observed.group == CronJobs.group() && observed.Annotation(hashAnnotation) == "" {
		// The first release gave a CronJob no hash.
		unstructured.RemoveNestedField(asked, "metadata", "annotations", hashAnnotation)
	}

	live, lastApplied := observed.live()
	if field, differs = fields.Lacks(live["spec"], asked["spec"]); differs {
		// Before metadata, where the hash would be named in place of the cause.
		return "spec." + field, true
	}
	if field, differs = fields.Lacks(live, asked); differs {
		return field, true
	}
	// What an earlier answer set, and this one does not, must be gone.
	unstructured.RemoveNestedField(live, "metadata", "labels", OwnerLabel)
	unstructured.RemoveNestedField(live, "metadata", "annotations", hashAnnotation)
	if _, hasMore := fields.Lacks(asked, live); !hasMore {
		return "", false // It does not matter who set what, and that is slow to read.
	}
	owned, recorded := observed.owned(live, lastApplied)
	if !recorded {
		return "", false
	}
	return fields.Lacks(asked, owned)
}
