package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
)

// ErrDamaged says that a record exists, and cannot be read.
var ErrDamaged = errors.New("the record is damaged")

// Record is a JSON entry of a ConfigMap with no owner. It outlives the Job, the status
// and the parent itself, so it can prove that something has happened.
type Record[T any] struct {
	Client                 dynamic.Interface
	Namespace, Name, Entry string
}

func (r Record[T]) String() string { return "ConfigMap " + r.Namespace + "/" + r.Name }

func (r Record[T]) configMaps() dynamic.ResourceInterface {
	return Of(r.Client, composite.ConfigMaps, r.Namespace)
}

// Read returns the zero value if nothing is recorded, and with ErrDamaged.
func (r Record[T]) Read(ctx context.Context) (T, error) {
	value, _, err := r.read(ctx)
	return value, err
}

func (r Record[T]) read(ctx context.Context) (value T, configMap *corev1.ConfigMap, err error) {
	configMap, err = Find[corev1.ConfigMap](ctx, r.configMaps(), r.Name)
	if configMap == nil {
		return value, nil, Error(err, "reading "+r.String())
	}
	if text, found := configMap.Data[r.Entry]; found && json.Unmarshal([]byte(text), &value) != nil {
		var none T
		return none, configMap, ErrDamaged
	}
	return value, configMap, nil
}

// Update applies change to the record, and writes it only if that alters it. A damaged one starts afresh.
func (r Record[T]) Update(ctx context.Context, change func(*T)) error {
	return RetryRaces(ctx, func() error {
		value, configMap, err := r.read(ctx)
		if err != nil && !errors.Is(err, ErrDamaged) {
			return err
		}
		change(&value)
		text, err := json.MarshalIndent(value, "", "  ")
		if err != nil {
			return fmt.Errorf("encoding the record: %w", err)
		}
		if configMap != nil && configMap.Data[r.Entry] == string(text) {
			return nil
		}
		return Error(r.write(ctx, configMap, string(text)), "writing "+r.String())
	})
}

func (r Record[T]) write(ctx context.Context, configMap *corev1.ConfigMap, text string) error {
	create := configMap == nil
	if create {
		configMap = &corev1.ConfigMap{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
			ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: r.Name},
		}
	}
	configMap.Data = pod.Merge(configMap.Data, map[string]string{r.Entry: text})
	object, err := Unstructured(configMap)
	switch {
	case err != nil:
	case create:
		_, err = r.configMaps().Create(ctx, object, metav1.CreateOptions{FieldManager: FieldManager})
	default:
		_, err = r.configMaps().Update(ctx, object, metav1.UpdateOptions{FieldManager: FieldManager})
	}
	return err
}
