package backup

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
)

// The layout of argocd-operator's export pod, whose volumes davit takes over.
const (
	user          = 999
	storageVolume = "backup-storage"
	storageDir    = "/backups"
	secretVolume  = "secret-storage"
	secretDir     = "/secrets"
)

const keyDir = "/backup-key"

// storage is a spec's storage with the defaults filled in.
type storage struct {
	v1alpha1.BackupStorage
	backend Backend
}

func storageOf(spec v1alpha1.BackupStorage, export string) storage {
	s := storage{spec, Backend(cmp.Or(strings.ToLower(spec.Backend), string(Local)))}
	if s.backend == "s3" {
		s.backend = AWS
	}
	s.Backend = string(s.backend)
	s.ClaimName = cmp.Or(s.ClaimName, export)
	if s.SecretName == "" {
		// Not a derived name like the children's: it must be the one that argocd-operator chose.
		if s.SecretName = export + "-export"; len(s.SecretName) > validation.DNS1123SubdomainMaxLength {
			s.SecretName = composite.Name(export, "export")
		}
	}
	return s
}

// id changes when the spec names another place.
func (s storage) id() string {
	if s.backend == Local {
		return composite.Hash(s.ClaimName, strings.Trim(s.Prefix, "/"))
	}
	return composite.Hash(s.backend, s.Endpoint, cmp.Or(s.Bucket, s.SecretName), strings.Trim(s.Prefix, "/"))
}

func (s storage) validate(path *field.Path) field.ErrorList {
	switch s.backend {
	case Local, AWS, Azure, GCP:
		return nil
	}
	return field.ErrorList{field.NotSupported(path.Child("backend"), s.backend, []Backend{Local, AWS, Azure, GCP})}
}

func (s storage) claim() corev1.PersistentVolumeClaimSpec {
	claim := *cmp.Or(s.PVC.DeepCopy(), &corev1.PersistentVolumeClaimSpec{})
	if len(claim.AccessModes) == 0 {
		claim.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	}
	claim.Resources.Requests = pod.Merge(corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("2Gi")}, claim.Resources.Requests)
	return claim
}

func workerPod(container string, labels map[string]string, overrides v1alpha1.Pod) pod.Spec {
	return pod.Spec{
		Labels:     labels,
		Containers: []corev1.Container{{Name: container, Resources: pod.Requests("100m", "128Mi")}},
		User:       user, OwnVolumes: true,
		Overrides: overrides,
	}
}

// mount gives a pod the way to the storage, but not yet the Secret.
func (s storage) mount(spec *pod.Spec, readOnly bool) Access {
	if s.backend == Local {
		spec.Mount(storageVolume, storageDir, corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: s.ClaimName, ReadOnly: readOnly},
		})
	} else {
		spec.MountScratch(storageVolume, storageDir)
	}
	if s.backend == Azure && s.WorkloadIdentity {
		spec.DefaultLabels = map[string]string{"azure.workload.identity/use": "true"}
	}
	return Access{SecretName: s.SecretName, Storage: Location{
		Backend: s.backend, Directory: storageDir, Bucket: s.Bucket, Prefix: s.Prefix, Region: s.Region,
		Endpoint: s.Endpoint, CAFile: spec.MountCA(s.CABundle), WorkloadIdentity: s.WorkloadIdentity,
		AzureCloud: s.AzureCloud, ServerSideEncryption: s.ServerSideEncryption,
	}}
}

// mountWithSecret makes the Secret optional: a worker can say that it is
// missing, and a pod that waits for it cannot.
func (s storage) mountWithSecret(spec *pod.Spec, readOnly bool) Access {
	access := s.mount(spec, readOnly)
	access.SecretDir = secretDir
	spec.Mount(secretVolume, secretDir, corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: s.SecretName, Optional: new(true)}})
	if s.backend == AWS && !s.WorkloadIdentity {
		access.KeyDir = keyDir
		spec.Mount("backup-key", keyDir, corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: KeySecret(s.SecretName), Optional: new(true)}})
		for _, pair := range [][2]string{{"AWS_ACCESS_KEY_ID", AWSAccessKeyEntry}, {"AWS_SECRET_ACCESS_KEY", AWSSecretKeyEntry}} {
			variable := pod.FromSecret(pair[0], s.SecretName, pair[1])
			variable.ValueFrom.SecretKeyRef.Optional = new(true)
			spec.Containers[0].Env = append(spec.Containers[0].Env, variable)
		}
	}
	return access
}
