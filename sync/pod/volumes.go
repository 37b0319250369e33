package pod

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

const (
	// The server's CA bundle travels in an annotation: a ConfigMap for it would be
	// one more child in every namespace, and a change would restart no pod.
	trustAnnotation = v1alpha1.Group + "/ca-bundle"
	trustVolumeName = "davit-trust"
	trustDir        = "/etc/davit/trust"

	caVolumeName = "ca-bundle"
	caDir        = "/etc/davit/ca"
	caFile       = "ca.crt"
)

func trustVolume() corev1.Volume {
	return corev1.Volume{Name: trustVolumeName, VolumeSource: corev1.VolumeSource{DownwardAPI: &corev1.DownwardAPIVolumeSource{
		Items: []corev1.DownwardAPIVolumeFile{FieldFile(caFile, "metadata.annotations['"+trustAnnotation+"']")},
	}}}
}

// FieldFile is a file that holds a field of the pod.
func FieldFile(name, fieldPath string) corev1.DownwardAPIVolumeFile {
	return corev1.DownwardAPIVolumeFile{Path: name, FieldRef: &corev1.ObjectFieldSelector{FieldPath: fieldPath}}
}

// Mount adds a volume to the pod and mounts it in the first container.
func (s *Spec) Mount(name, path string, source corev1.VolumeSource) {
	writable := source.EmptyDir != nil || source.PersistentVolumeClaim != nil && !source.PersistentVolumeClaim.ReadOnly
	s.Volumes = append(s.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	s.Containers[0].VolumeMounts = append(s.Containers[0].VolumeMounts, corev1.VolumeMount{Name: name, MountPath: path, ReadOnly: !writable})
}

// MountScratch mounts an emptyDir in the first container.
func (s *Spec) MountScratch(name, path string) {
	s.Mount(name, path, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
}

// MountCA mounts a spec's CA bundle and returns the file's path, or "" for a nil bundle.
func (s *Spec) MountCA(bundle *v1alpha1.CABundle) string {
	if bundle == nil {
		return ""
	}
	items := []corev1.KeyToPath{{Key: cmp.Or(string(bundle.Key), caFile), Path: caFile}}
	switch {
	case bundle.SecretRef != nil:
		s.Mount(caVolumeName, caDir, corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: bundle.SecretRef.Name, Items: items}})
	case bundle.ConfigMapRef != nil:
		s.Mount(caVolumeName, caDir, corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
			LocalObjectReference: corev1.LocalObjectReference{Name: bundle.ConfigMapRef.Name}, Items: items,
		}})
	default:
		return ""
	}
	return caDir + "/" + caFile
}
