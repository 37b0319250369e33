package crds

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

const (
	helmNameAnnotation      = "meta.helm.sh/release-name"
	helmNamespaceAnnotation = "meta.helm.sh/release-namespace"
	// ownHelmAnnotation on a CRD repeats helmNameAnnotation if that release is an OperatorInstall's.
	ownHelmAnnotation = v1alpha1.Group + "/helm-release"
)

// HelmMarks are what Helm puts on each object of a release. With keep, `helm upgrade` and `helm rollback` do not delete the object.
func HelmMarks(release types.NamespacedName, keep bool) (labels, annotations map[string]string) {
	annotations = map[string]string{helmNameAnnotation: release.Name, helmNamespaceAnnotation: release.Namespace}
	if keep {
		annotations["helm.sh/resource-policy"] = "keep"
	}
	return map[string]string{"app.kubernetes.io/managed-by": "Helm"}, annotations
}

// HelmReleaseOf reads those marks.
func HelmReleaseOf(object metav1.Object) types.NamespacedName {
	annotations := object.GetAnnotations()
	return types.NamespacedName{Namespace: annotations[helmNamespaceAnnotation], Name: annotations[helmNameAnnotation]}
}

func markForHelm(crd *metav1.ObjectMeta, release types.NamespacedName) {
	labels, annotations := HelmMarks(release, true)
	annotations[ownHelmAnnotation] = release.Name
	for key, value := range labels {
		metav1.SetMetaDataLabel(crd, key, value)
	}
	for key, value := range annotations {
		metav1.SetMetaDataAnnotation(crd, key, value)
	}
}
