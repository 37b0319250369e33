package bootstrap

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-dev/davit/hooks/internal/backup/order"
	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/jobs/backup/backuprun"
	"github.com/davit-dev/davit/hooks/internal/jobs/backup/restore"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
	"github.com/davit-dev/davit/sync/task"
)

var secretKind = composite.Resource{APIVersion: "v1", Kind: "Secret", Plural: "secrets"}

func recoverFromBackup(ctx context.Context, run jobs.Run[task.NoReport], in bootstrap.RecoverInput) error {
	return clusterOf(run).Recover(ctx, in, func(prepare restore.Prepare) (*v1alpha1.RestoreResult, error) {
		return restore.Embedded(ctx, run, in.Restore, prepare)
	})
}

// Recover calls putBack, unless a backup was restored here before or Argo CD has run here.
func (c Cluster) Recover(ctx context.Context, in bootstrap.RecoverInput, putBack func(restore.Prepare) (*v1alpha1.RestoreResult, error)) error {
	store := recordStore{c, in.Restore.Namespace, in.Owner}
	if needed, err := c.needsRecovery(ctx, store); !needed || err != nil {
		return err
	}
	result, err := putBack(func(ctx context.Context, recovery restore.Recovery) error {
		awaited := recovery.Plan.Awaited()
		err := store.update(ctx, func(record *bootstrap.Record) {
			record.Recovery = bootstrap.Recovery{Started: true, Comeback: &bootstrap.Comeback{Awaited: awaited, Missing: awaited}}
		})
		if err != nil {
			return err
		}
		return c.prepare(ctx, in.Restore, recovery)
	})
	if errors.Is(err, restore.ErrEmpty) && in.AllowEmpty {
		c.Log.InfoContext(ctx, "nothing is restored: the storage holds no backup")
		return errors.Join(c.copySecrets(ctx, in.Restore, false), store.update(ctx, func(record *bootstrap.Record) { record.EmptyStorage = true }))
	}
	if err != nil {
		return err
	}
	return store.update(ctx, func(record *bootstrap.Record) { record.Recovery.Started, record.Recovery.Result = false, result })
}

func (c Cluster) needsRecovery(ctx context.Context, store recordStore) (bool, error) {
	record, err := store.read(ctx)
	switch {
	case err != nil:
		return false, err
	case record.Recovery.Result != nil:
		c.Log.InfoContext(ctx, "nothing is restored: that was done before", "backup", record.Recovery.Result.Backup)
		return false, nil
	case record.Recovery.Started:
		// The Applications that are here are this recovery's own.
		return true, nil
	}
	if over, err := store.operatorTookOver(ctx); over || err != nil {
		return false, err
	}
	ran := false
	err = kube.AwaitRights(ctx, func(ctx context.Context) error {
		return kube.Each(ctx, c.Client.Resource(applications).Namespace(store.namespace), metav1.ListOptions{}, func(app *unstructured.Unstructured) error {
			// Only the controller writes a status.
			status, _, _ := unstructured.NestedMap(app.Object, "status")
			ran = ran || len(status) > 0
			return nil
		})
	})
	if ran {
		c.Log.InfoContext(ctx, "nothing is restored: Argo CD has run here before")
	}
	return !ran, kube.Error(err, "listing Applications")
}

// prepare creates the backup's namespaces, what its export needs to make the next backup, and the list of what is to come back.
func (c Cluster) prepare(ctx context.Context, in backup.RestoreInput, recovery restore.Recovery) error {
	manifest := recovery.Manifest
	failures := []error{
		c.copySecrets(ctx, in, manifest.KeyApart),
		c.pending(in.Namespace).Update(ctx, func(pending *order.Pending) { pending.Pack(recovery.Plan) }),
	}
	for _, name := range recovery.Namespaces {
		failures = append(failures, c.createIfMissing(ctx, composite.Namespaces, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	}
	if len(manifest.ApplicationNamespaces)+len(manifest.NamespacePatterns) > 0 {
		// It goes with the namespace, so that a later one of that name does not inherit the rights.
		home := metav1.OwnerReference{APIVersion: "v1", Kind: "Namespace", Name: in.Namespace, UID: types.UID(recovery.Identity)}
		failures = append(failures, c.createIfMissing(ctx, composite.ClusterRoleBindings, &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: backup.SharedBinding(in.Namespace), OwnerReferences: []metav1.OwnerReference{home}},
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: backup.SharedRole},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: in.Namespace, Name: backup.SharedAccount}},
		}))
	}
	return errors.Join(failures...)
}

// copySecrets gives the export its Secret. If that is a Bucket's to write, the export gets only its keys.
func (c Cluster) copySecrets(ctx context.Context, in backup.RestoreInput, keyApart bool) error {
	mounted, err := backuprun.ReadSecrets(in.Access)
	if err != nil {
		return err
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: in.Namespace, Name: in.SecretName}, Data: mounted.Storage}
	if keyApart || mounted.Apart || mounted.Storage.OfBucket() {
		secret.Name, secret.Data = backup.KeySecret(in.SecretName), mounted.Keys
	}
	return c.createIfMissing(ctx, secretKind, secret)
}

func (c Cluster) createIfMissing(ctx context.Context, kind composite.Resource, typed metav1.Object) error {
	object, err := kube.Unstructured(typed)
	if err != nil {
		return err
	}
	object.SetAPIVersion(kind.APIVersion)
	object.SetKind(kind.Kind)
	_, err = kube.Of(c.Client, kind, typed.GetNamespace()).Create(ctx, object, creating)
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	if err == nil {
		c.Log.InfoContext(ctx, "created", "kind", kind.Kind, "namespace", typed.GetNamespace(), "name", typed.GetName())
	}
	return kube.Error(err, "creating "+kind.Kind+" "+typed.GetName())
}
