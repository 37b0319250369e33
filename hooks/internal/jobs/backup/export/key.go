package export

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/hooks/internal/backup/storage"
	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/jobs/backup/backuprun"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/kinds/backup"
)

// ensureKey checks that the storage can be used, and generates a key if there is
// none and no backup that needs one.
func ensureKey(ctx context.Context, job jobs.Run[backup.ExportReport], input backup.KeyInput) error {
	run, err := backuprun.Begin(job.Client, job.Log, input.Namespace)
	if err != nil {
		return err
	}
	name := input.SecretName
	live, secret, err := findSecret(ctx, run, input.Namespace, name)
	if err != nil {
		return err
	}
	if live == nil && !input.CreateSecret {
		return backup.SecretMissing.Errorf("there is no Secret %s in namespace %s", name, input.Namespace)
	}
	store, err := storage.Open(ctx, input.Storage, secret.Data)
	if err != nil {
		return err
	}
	entries, err := run.Prepare(ctx, store)
	if err != nil {
		return err
	}
	// A Bucket makes its Secret anew when that is lost, and deletes it with its keys.
	if secret.Data[backup.KeyEntry] == nil && storage.Secret(secret.Data).OfBucket() && !input.Storage.WorkloadIdentity {
		name = backup.KeySecret(name)
		if live, secret, err = findSecret(ctx, run, input.Namespace, name); err != nil {
			return err
		}
		job.TryReport(ctx, func(report *backup.ExportReport) { report.KeyApart = true })
	}
	if _, ok := secret.Data[backup.KeyEntry]; ok {
		key, err := archive.KeyOf(secret.Data)
		if err == nil {
			run.Log.Info("the storage and the key are ready", "at", store.String(), "key", key.Fingerprint())
		}
		return err
	}
	if slices.ContainsFunc(entries, func(e archive.Entry) bool { return e.HasFile }) {
		return backup.KeyMissing.Errorf("%s holds backups, and there is no Secret %s with their %s. No new key is made; to start afresh, choose another storage.prefix",
			store, name, backup.KeyEntry)
	}
	if keeper := keeperOf(secret); keeper != "" {
		return backup.KeyMissing.Errorf("there is no %s in Secret %s, and davit does not add one because it %s. Add one at its source, such as the output of `openssl rand -hex 32`",
			backup.KeyEntry, name, keeper)
	}
	if err := addKey(ctx, run.ArgoCD, input.Namespace, name, live); err != nil {
		return kube.Error(err, "writing the key to Secret "+name)
	}
	run.Log.Info("generated a key: keep a copy outside the cluster", "secret", name)
	return nil
}

// findSecret returns nil and an empty Secret if there is none.
func findSecret(ctx context.Context, run *backuprun.Run, namespace, name string) (*unstructured.Unstructured, *corev1.Secret, error) {
	var secret corev1.Secret
	live, err := run.Find(ctx, argocd.Ref{Kind: argocd.Secret, Namespace: namespace, Name: name})
	if live != nil && runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &secret) != nil {
		err = fmt.Errorf("the API server's answer for %s is not a Secret", name)
	}
	return live, &secret, err
}

// keeperOf says why a Secret is not davit's to write, if it is not: whoever keeps
// it would drop the key, and every backup with it.
func keeperOf(secret *corev1.Secret) string {
	if owner := metav1.GetControllerOf(secret); owner != nil {
		return fmt.Sprintf("belongs to %s %s", owner.Kind, owner.Name)
	}
	switch {
	case secret.Labels["reconcile.external-secrets.io/managed"] == "true", secret.Annotations["reconcile.external-secrets.io/data-hash"] != "":
		return "is managed by External Secrets"
	case secret.Annotations["sealedsecrets.bitnami.com/managed"] == "true":
		return "is managed by Sealed Secrets"
	case secret.Immutable != nil && *secret.Immutable:
		return "is immutable"
	}
	return ""
}

// addKey fails if the Secret has changed since it was read, so it never replaces a key.
func addKey(ctx context.Context, client *argocd.Client, namespace, name string, secret *unstructured.Unstructured) error {
	write := client.Update
	if secret == nil {
		write, secret = client.Create, argocd.Secret.New(namespace, name)
	}
	key := base64.StdEncoding.EncodeToString(archive.GenerateKey())
	if err := unstructured.SetNestedField(secret.Object, key, "data", backup.KeyEntry); err != nil {
		return err
	}
	return write(ctx, argocd.Secret, secret)
}
