package bootstrap

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/hooks/internal/backup/storage"
	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/jobs/backup/restore"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
	"github.com/davit-dev/davit/sync/rbac"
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
	result, err := putBack(func(ctx context.Context, namespaces []string, manifest *archive.Manifest) error {
		if err := store.update(ctx, func(record *bootstrap.Record) { record.Recovery.Started = true }); err != nil {
			return err
		}
		return c.prepare(ctx, in.Restore, namespaces, manifest)
	})
	if err != nil {
		return err
	}
	return store.update(ctx, func(record *bootstrap.Record) { record.Recovery = bootstrap.Recovery{Result: result} })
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

// prepare creates the backup's namespaces, and what its export needs to make the next backup.
func (c Cluster) prepare(ctx context.Context, in backup.RestoreInput, namespaces []string, manifest *archive.Manifest) error {
	entries, err := storage.ReadSecret(in.SecretDir)
	if err != nil {
		return err
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: in.Namespace, Name: in.SecretName}, Data: entries}
	failures := []error{c.createIfMissing(ctx, secretKind, secret)}
	for _, name := range namespaces {
		failures = append(failures, c.createIfMissing(ctx, composite.Namespaces, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	}
	for _, name := range manifest.ApplicationNamespaces {
		failures = append(failures, c.admitExport(ctx, name, in.Namespace, manifest.Origin.Export))
	}
	return errors.Join(failures...)
}

// admitExport lets an export list the Applications of a namespace, as it could when it made the backup.
func (c Cluster) admitExport(ctx context.Context, namespace, home, export string) error {
	account := backup.ExportAccount(export)
	meta := metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprintf("davit-export:%s:%s", home, account)}
	role := &rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{
		rbac.Rule(argoGroup, "applications applicationsets", "list"),
	}}
	if err := c.createIfMissing(ctx, composite.Roles, role); err != nil {
		return err
	}
	return c.createIfMissing(ctx, composite.RoleBindings, &rbacv1.RoleBinding{
		ObjectMeta: meta,
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: meta.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: home, Name: account}},
	})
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
