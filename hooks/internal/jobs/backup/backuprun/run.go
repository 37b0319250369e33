// Package backuprun is what the workers of an export and of a restore share: the
// key, the storage, and the client for Argo CD's objects.
package backuprun

import (
	"context"
	"errors"
	"log/slog"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

	namespace string
}

// Begin starts a run in Argo CD's namespace.
func Begin(client *kube.Client, log *slog.Logger, namespace string) (*Run, error) {
	if namespace == "" {
		return nil, task.InvalidInput.Errorf("the input names no namespace; this worker is meant to be run by davit's Job")
	}
	return &Run{Client: client, Log: log, ArgoCD: argocd.NewClient(client), namespace: namespace}, nil
}

// Secrets is what a worker's pod has mounted.
type Secrets struct {
	// Storage is the storage's Secret, and Keys are the keys of backups.
	Storage, Keys storage.Secret
	// Apart says that the keys belong into the KeySecret.
	Apart bool
}

// ReadSecrets takes the keys from the storage's own Secret, if that has any.
func ReadSecrets(access backup.Access) (s Secrets, err error) {
	if s.Storage, err = storage.ReadSecret(access.SecretDir); err != nil {
		return s, err
	}
	s.Keys = s.Storage.Keys()
	if s.Keys[backup.KeyEntry] == nil && access.KeyDir != "" {
		apart, err := storage.ReadSecret(access.KeyDir)
		if err != nil {
			return s, err
		}
		s.Keys = apart.Keys()
		s.Apart = s.Storage.OfBucket() || len(s.Keys) > 0
	}
	return s, nil
}

// Open returns the storage and the key, from the mounted Secrets.
func Open(ctx context.Context, access backup.Access) (storage.Store, archive.Key, error) {
	secrets, err := ReadSecrets(access)
	if err != nil {
		return nil, archive.Key{}, err
	}
	if _, ok := secrets.Keys[backup.KeyEntry]; !ok {
		name := access.SecretName
		if secrets.Apart {
			name = backup.KeySecret(name)
		}
		return nil, archive.Key{}, backup.KeyMissing.Errorf("there is no Secret %s with the entry %s", name, backup.KeyEntry)
	}
	key, err := archive.KeyOf(secrets.Keys)
	if err != nil {
		return nil, archive.Key{}, err
	}
	store, err := storage.Open(ctx, access.Storage, secrets.Storage)
	return store, key, err
}

// Identity is the UID of Argo CD's namespace, which a rebuilt cluster does not share.
func (r *Run) Identity(ctx context.Context) (string, error) {
	namespace, err := kube.Find[metav1.PartialObjectMetadata](ctx, kube.Of(r.Client, composite.Namespaces, ""), r.namespace)
	switch {
	case err != nil:
		return "", kube.Error(err, "reading namespace "+r.namespace)
	case namespace == nil:
		return "", backup.ArgoCDNotFound.Errorf("there is no namespace %s", r.namespace)
	}
	return string(namespace.UID), nil
}

func (r *Run) succession() kube.Record[archive.Succession] {
	return kube.Record[archive.Succession]{Client: r.Client, Namespace: r.namespace, Name: argocd.SuccessionRecord, Entry: "succession.json"}
}

// Succession is what the latest restore from another cluster has recorded. A damaged record claims nothing.
func (r *Run) Succession(ctx context.Context) (archive.Succession, error) {
	succession, err := r.succession().Read(ctx)
	if errors.Is(err, kube.ErrDamaged) {
		return succession, nil
	}
	return succession, err
}

// Succeed records that.
func (r *Run) Succeed(ctx context.Context, succession archive.Succession) error {
	return r.succession().Update(ctx, func(stored *archive.Succession) { *stored = succession })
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

// Cluster stands for the cluster by its certificate authority, which every namespace has a copy of. It is empty if that is missing.
func (r *Run) Cluster(ctx context.Context) (string, error) {
	authority, err := r.Find(ctx, argocd.Ref{Kind: argocd.ConfigMap, Namespace: r.namespace, Name: "kube-root-ca.crt"})
	if authority == nil {
		return "", err
	}
	return composite.Hash(authority.Object["data"]), nil
}
