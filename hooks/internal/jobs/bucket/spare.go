package bucket

import (
	"bytes"
	"context"
	"maps"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/davit-dev/davit/hooks/internal/jobs"
	"github.com/davit-dev/davit/hooks/internal/jobs/bucket/access"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/task"
)

// The spare is a copy of the credentials, for a Bucket that is deleted together with their Secret. It has no
// owner until the deletion has begun: a deletion in the foreground would take it away before any Job has run.

// spareDir is a variable for the tests.
var spareDir = plan.SpareDir

// withSpare returns where to find the credentials and the CA bundle. An original that is still there wins.
func withSpare(caFile string) (lookup func(string) (string, bool), _ string) {
	if _, err := os.Stat(caFile); caFile != "" && err != nil {
		caFile = filepath.Join(spareDir, plan.SpareCAEntry)
	}
	return func(variable string) (string, bool) {
		if value, set := os.LookupEnv(variable); set {
			return value, true
		}
		value, err := os.ReadFile(filepath.Join(spareDir, variable))
		return string(value), err == nil
	}, caFile
}

func secrets(cluster *kube.Client) dynamic.ResourceInterface {
	return kube.Of(cluster, access.Secrets, cluster.Namespace)
}

// readSpare returns nil if there is none, and fails for a Secret of someone else.
func readSpare(ctx context.Context, cluster *kube.Client, spare plan.Spare) (*corev1.Secret, error) {
	live, err := kube.Find[corev1.Secret](ctx, secrets(cluster), spare.Secret)
	if live != nil && live.Annotations[access.BucketAnnotation] != spare.Bucket {
		return nil, task.Conflict.Errorf("Secret %s exists, is not this Bucket's, and is left alone. Rename it", spare.Secret)
	}
	return live, kube.Error(err, "reading Secret "+spare.Secret)
}

func deleteSpare(ctx context.Context, cluster *kube.Client, live *corev1.Secret) error {
	if live == nil {
		return nil
	}
	err := secrets(cluster).Delete(ctx, live.Name, *metav1.NewPreconditionDeleteOptions(string(live.UID)))
	return kube.Error(kube.IgnoreNotFound(err), "deleting Secret "+live.Name)
}

// cleanUp deletes the copy. A Secret of someone else under its name means that the copy is gone.
func cleanUp(ctx context.Context, run jobs.Run[task.NoReport], spare plan.Spare) error {
	live, err := readSpare(ctx, run.Client, spare)
	if err != nil && task.FailureOf(err) != task.Conflict {
		return err
	}
	return deleteSpare(ctx, run.Client, live)
}

func (b *bucket) writeSpare(ctx context.Context, data map[string][]byte, owners ...metav1.OwnerReference) error {
	spare := b.input.Spare
	secret := &corev1.Secret{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: composite.Meta(b.cluster.Namespace, spare.Secret), Data: data}
	secret.Annotations, secret.OwnerReferences = map[string]string{access.BucketAnnotation: spare.Bucket}, owners
	object, err := kube.Unstructured(secret)
	if err == nil {
		_, err = secrets(b.cluster).Apply(ctx, spare.Secret, object, metav1.ApplyOptions{FieldManager: kube.FieldManager, Force: true})
	}
	return kube.Error(err, "writing Secret "+spare.Secret)
}

// keepSpare makes the copy equal to the credentials that have just worked, or deletes it.
func (b *bucket) keepSpare(ctx context.Context) error {
	spare := b.input.Spare
	if spare == nil || b.cluster == nil {
		return nil
	}
	live, err := readSpare(ctx, b.cluster, *spare)
	if err != nil {
		return err
	}
	data, err := b.spareData()
	switch {
	case err != nil:
	case spare.Unwanted:
		err = deleteSpare(ctx, b.cluster, live)
	case live == nil || len(live.OwnerReferences) > 0 || !maps.EqualFunc(live.Data, data, bytes.Equal):
		// Nothing would delete a copy that is written during the deletion.
		if err = b.confirmOwner(ctx); err == nil {
			err = b.writeSpare(ctx, data)
		}
	}
	if err == nil {
		b.record.Spare = !spare.Unwanted
	}
	return err
}

func (b *bucket) spareData() (data map[string][]byte, err error) {
	data = map[string][]byte{}
	for _, variable := range []string{plan.AccessKeyVariable, plan.SecretKeyVariable, plan.SessionTokenVariable} {
		if value, set := os.LookupEnv(variable); set {
			data[variable] = []byte(value)
		}
	}
	if b.config.CAFile != "" {
		data[plan.SpareCAEntry], err = os.ReadFile(b.config.CAFile)
	}
	return data, err
}

// releaseSpare makes the Bucket the owner of the copy, so that Kubernetes deletes both together.
func (b *bucket) releaseSpare(ctx context.Context) {
	spare := b.input.Spare
	if spare == nil || b.cluster == nil {
		return
	}
	live, err := readSpare(ctx, b.cluster, *spare)
	if live != nil && len(live.OwnerReferences) == 0 {
		err = b.writeSpare(ctx, live.Data, metav1.OwnerReference{APIVersion: v1alpha1.APIVersion, Kind: "Bucket", Name: spare.Bucket, UID: types.UID(b.input.Owner)})
	}
	if err != nil {
		b.log.Warn("the copy of the credentials will stay", "error", err)
	}
}
