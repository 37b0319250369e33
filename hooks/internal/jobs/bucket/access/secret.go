package access

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/davit-dev/davit/hooks/internal/jobs/bucket/admin"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/task"
)

const (
	// BucketAnnotation holds the Bucket's name and not its UID, so that a Secret which is restored with its Bucket keeps its keys.
	BucketAnnotation = v1alpha1.Group + "/bucket"
	recordAnnotation = v1alpha1.Group + "/keys"

	accessKeyEntry = "AWS_ACCESS_KEY_ID"
	secretKeyEntry = "AWS_SECRET_ACCESS_KEY"
)

// Secrets is the kind. Sync has no name for it, since it may never see one.
var Secrets = composite.Resource{APIVersion: "v1", Kind: "Secret", Plural: "secrets"}

// secret is an application with its Secret.
type secret struct {
	plan.Application
	// live is nil if there is no Secret, or if it is foreign: someone else's.
	live    *corev1.Secret
	foreign bool
	record  record
}

func (s *secret) key() admin.Key {
	return admin.Key{
		ID:        s.record.ID,
		AccessKey: string(s.live.Data[accessKeyEntry]),
		SecretKey: string(s.live.Data[secretKeyEntry]),
		Replaces:  s.record.ids(),
	}
}

func (s *secret) endpoint() string { return string(s.live.Data[plan.EndpointEntry]) }

func (s *secret) grant() admin.Grant {
	return admin.Grant{Write: s.Role == v1alpha1.BucketReadWrite, Prefix: s.Prefix}
}

func (k *Keys) client(kind composite.Resource) dynamic.ResourceInterface {
	return kube.Of(k.Cluster, kind, k.Input.Namespace)
}

// ours tells whether a worker of this Bucket wrote an object, and no other controller has taken it since.
func (k *Keys) ours(object metav1.Object) bool {
	controller := metav1.GetControllerOf(object)
	return object.GetAnnotations()[BucketAnnotation] == k.Input.Name && (controller == nil || controller.APIVersion == v1alpha1.APIVersion)
}

func (k *Keys) read(ctx context.Context, application plan.Application) (*secret, error) {
	s := &secret{Application: application}
	live, err := kube.Find[corev1.Secret](ctx, k.client(Secrets), application.Secret)
	switch {
	case live == nil:
		return s, kube.Error(err, "reading Secret "+application.Secret)
	case !k.ours(live):
		s.foreign = true
		return s, nil
	}
	s.live = live
	if json.Unmarshal([]byte(live.Annotations[recordAnnotation]), &s.record) != nil {
		// With a damaged record, the keys count as lost.
		s.record = record{}
	}
	return s, nil
}

// write stores keys, unless the Secret has them. It keeps the entries and annotations that others have added.
func (k *Keys) write(ctx context.Context, s *secret, key admin.Key, next record) error {
	text, err := json.Marshal(next)
	if err != nil {
		return err
	}
	want := s.live.DeepCopy()
	if want == nil {
		want = &corev1.Secret{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: composite.Meta(k.Input.Namespace, s.Secret)}
	}
	want.Annotations = pod.Merge(want.Annotations, map[string]string{BucketAnnotation: k.Input.Name, recordAnnotation: string(text)})
	want.OwnerReferences = []metav1.OwnerReference{
		{APIVersion: v1alpha1.APIVersion, Kind: "Bucket", Name: k.Input.Name, UID: k.Owner, Controller: new(true)},
	}
	want.Data = pod.Merge(want.Data, map[string][]byte{accessKeyEntry: []byte(key.AccessKey), secretKeyEntry: []byte(key.SecretKey)})
	for name, value := range k.Connection {
		want.Data[name] = []byte(value)
	}
	if equality.Semantic.DeepEqual(want, s.live) {
		return nil
	}
	if err := k.ConfirmOwner(ctx); err != nil {
		return err
	}
	stored, err := save(ctx, k.client(Secrets), want, s.live == nil)
	if err != nil {
		return kube.Error(err, "writing Secret "+s.Secret)
	}
	s.record, k.Changed = next, true
	s.live, err = kube.As[corev1.Secret](stored)
	return err
}

// writeReceipt tells sync that the Secret exists, and when to run again.
func (k *Keys) writeReceipt(ctx context.Context, s *secret) error {
	receipt := plan.Receipt{IssuedAt: s.record.IssuedAt}
	// The oldest comes first.
	if i := slices.IndexFunc(s.record.Replaced, func(old replaced) bool { return slices.Contains(k.Live, old.ID) }); i >= 0 {
		receipt.OldKeysValidUntil = s.validUntil(s.record.Replaced[i])
	}
	text, err := json.Marshal(receipt)
	if err != nil {
		return err
	}
	live, err := kube.Find[corev1.ConfigMap](ctx, k.client(composite.ConfigMaps), s.Secret)
	if err != nil {
		return kube.Error(err, "reading ConfigMap "+s.Secret)
	}
	want := live.DeepCopy()
	if live == nil {
		want = &corev1.ConfigMap{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, ObjectMeta: composite.Meta(k.Input.Namespace, s.Secret)}
	} else if !k.ours(live) {
		return task.Conflict.Errorf("ConfigMap %s exists, is not this Bucket's, and is left alone. Delete it, or rename the entry of spec.access", s.Secret)
	}
	want.Annotations = pod.Merge(want.Annotations, map[string]string{BucketAnnotation: k.Input.Name})
	want.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Secret", Name: s.Secret, UID: s.live.UID}}
	want.Data = map[string]string{plan.ReceiptKey: string(text)}
	if equality.Semantic.DeepEqual(want, live) {
		return nil
	}
	_, err = save(ctx, k.client(composite.ConfigMaps), want, live == nil)
	return kube.Error(err, "writing ConfigMap "+s.Secret)
}

// deleteSecret leaves someone else's alone, and one whose keys work though they were not listed. Kubernetes deletes the receipt with the Secret.
func (k *Keys) deleteSecret(ctx context.Context, name string, listed []string) error {
	s, err := k.read(ctx, plan.Application{Secret: name})
	if err != nil || s.live == nil {
		return err
	}
	if !slices.Contains(listed, s.record.ID) {
		if err := k.checkEnded(ctx, s); err != nil {
			return fmt.Errorf("trying the keys in Secret %s: %w", name, err)
		}
	}
	err = k.client(Secrets).Delete(ctx, name, *metav1.NewPreconditionDeleteOptions(string(s.live.UID)))
	return kube.Error(kube.IgnoreNotFound(err), "deleting Secret "+name)
}

// save fails if the object has appeared or changed since it was read.
func save(ctx context.Context, client dynamic.ResourceInterface, typed any, create bool) (*unstructured.Unstructured, error) {
	object, err := kube.Unstructured(typed)
	switch {
	case err != nil:
		return nil, err
	case create:
		return client.Create(ctx, object, metav1.CreateOptions{FieldManager: kube.FieldManager})
	}
	return client.Update(ctx, object, metav1.UpdateOptions{FieldManager: kube.FieldManager})
}
