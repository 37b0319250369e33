package export

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/jobs/backup/backuprun"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

var claims = &argocd.Kind{Name: "PersistentVolumeClaim", APIVersion: "v1", Resource: "persistentvolumeclaims"}

// ensureClaim creates the claim if it is missing, with no owner: it outlives the export.
func ensureClaim(ctx context.Context, job jobs.Run[task.NoReport], input backup.ClaimInput) error {
	run, err := backuprun.Begin(job.Client, job.Log, input.Namespace)
	if err != nil {
		return err
	}
	live, err := run.Find(ctx, argocd.Ref{Kind: claims, Namespace: input.Namespace, Name: input.Name})
	switch {
	case err != nil:
		return err
	case live != nil && live.GetDeletionTimestamp() != nil:
		return task.Conflict.Errorf("claim %s is being deleted; Kubernetes keeps it until all pods that used it are deleted, finished ones too", input.Name)
	case live != nil:
		run.Log.Info("the claim exists and is left as it is", "name", input.Name)
		return nil
	}
	claim, err := kube.Unstructured(&corev1.PersistentVolumeClaim{
		TypeMeta:   metav1.TypeMeta{APIVersion: claims.APIVersion, Kind: claims.Name},
		ObjectMeta: metav1.ObjectMeta{Namespace: input.Namespace, Name: input.Name},
		Spec:       input.Spec,
	})
	if err != nil {
		return err
	}
	run.Log.Info("creating the claim", "name", input.Name)
	switch err := run.ArgoCD.Create(ctx, claims, claim); {
	case apierrors.IsAlreadyExists(err):
		return nil
	case apierrors.IsInvalid(err):
		return task.InvalidInput.Errorf("spec.storage.pvc: %w", err)
	default:
		return kube.Error(err, "creating claim "+input.Name)
	}
}
