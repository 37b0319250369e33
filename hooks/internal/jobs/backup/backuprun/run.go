// Package backuprun is what the workers of an export and of a restore share: the
// key, the storage, and the client for Argo CD's objects.
package backuprun

import (
	"context"
	"errors"
	"log/slog"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/hooks/internal/backup/storage"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

// Run is one run of a worker.
type Run struct {
	Client *kube.Client
	Log    *slog.Logger
	// ArgoCD is the run's client, for the objects of a backup.
	ArgoCD *argocd.Client
}

// Begin starts a run in Argo CD's namespace.
func Begin(client *kube.Client, log *slog.Logger, namespace string) (*Run, error) {
	if namespace == "" {
		return nil, task.InvalidInput.Errorf("the input names no namespace; this worker is meant to be run by davit's Job")
	}
	return &Run{Client: client, Log: log, ArgoCD: argocd.NewClient(client)}, nil
}

// Open returns the storage and the key, from the mounted Secret.
func Open(ctx context.Context, access backup.Access) (storage.Store, archive.Key, error) {
	secret, err := storage.ReadSecret(access.SecretDir)
	if err != nil {
		return nil, archive.Key{}, err
	}
	if _, ok := secret[backup.KeyEntry]; !ok {
		return nil, archive.Key{}, backup.KeyMissing.Errorf("there is no Secret %s with the entry %s", access.SecretName, backup.KeyEntry)
	}
	key, err := archive.KeyOf(secret)
	if err != nil {
		return nil, archive.Key{}, err
	}
	store, err := storage.Open(ctx, access.Storage, secret)
	return store, key, err
}

// Prepare creates the bucket if it is missing, and returns the backups in it.
func (r *Run) Prepare(ctx context.Context, store storage.Store) ([]archive.Entry, error) {
	entries, err := archive.List(ctx, store)
	if !errors.Is(err, storage.ErrNoBucket) {
		return entries, err
	}
	r.Log.Info("creating the storage", "at", store.String())
	if err := store.Create(ctx); err != nil {
		return nil, err
	}
	return archive.List(ctx, store)
}

// Find returns an object, or nil if it does not exist.
func (r *Run) Find(ctx context.Context, ref argocd.Ref) (*unstructured.Unstructured, error) {
	kind := composite.Resource{APIVersion: ref.Kind.APIVersion, Kind: ref.Kind.Name, Plural: ref.Kind.Resource}
	object, err := kube.Find[unstructured.Unstructured](ctx, kube.Of(r.Client, kind, ref.Namespace), ref.Name)
	return object, kube.Error(err, "reading "+ref.String())
}
