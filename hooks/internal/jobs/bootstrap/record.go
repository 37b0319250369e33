package bootstrap

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/davit-dev/davit/hooks/internal/worker"
	"github.com/davit-dev/davit/sync/bootstrap"
)

// ledger reads and writes one bootstrap's record.
type ledger struct {
	Cluster
	namespace string
	owner     types.UID
}

// read returns the stored record, whoever it belongs to, and its ConfigMap if there is one.
func (l ledger) read(ctx context.Context) (bootstrap.Record, *unstructured.Unstructured, error) {
	var record bootstrap.Record
	object, err := l.find(ctx, configMaps, l.namespace, bootstrap.RecordConfigMap)
	if object == nil || err != nil {
		return record, nil, err
	}
	if err := json.Unmarshal([]byte(recordText(object)), &record); err != nil {
		// What was released still shows on the objects themselves.
		l.Log.WarnContext(ctx, "the record cannot be read and is started afresh", "error", err)
		record = bootstrap.Record{}
	}
	return record, object, nil
}

// update applies change to the record, and writes it only if that alters it.
// An earlier bootstrap's record is replaced.
func (l ledger) update(ctx context.Context, change func(*bootstrap.Record)) error {
	client := l.Client.Resource(configMaps).Namespace(l.namespace)
	return retry.OnError(retry.DefaultBackoff, lostRace, func() error {
		record, object, err := l.read(ctx)
		if err != nil {
			return err
		}
		if record.Owner != l.owner {
			record = bootstrap.Record{Owner: l.owner}
		}
		change(&record)
		text, err := json.MarshalIndent(record, "", "  ")
		if err != nil {
			return fmt.Errorf("encoding the record: %w", err)
		}
		if object != nil && recordText(object) == string(text) {
			return nil
		}
		next, err := toUnstructured(&corev1.ConfigMap{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
			ObjectMeta: metav1.ObjectMeta{Name: bootstrap.RecordConfigMap, Namespace: l.namespace},
			Data:       map[string]string{bootstrap.RecordKey: string(text)},
		})
		switch {
		case err != nil:
			return err
		case object == nil:
			_, err = client.Create(ctx, next, creating)
		default:
			object.Object["data"] = next.Object["data"]
			_, err = client.Update(ctx, object, updating)
		}
		return worker.APIError(err, "writing ConfigMap "+bootstrap.RecordConfigMap)
	})
}

// operatorTookOver tells whether an ArgoCD resource exists or ever did, and records a new one.
func (l ledger) operatorTookOver(ctx context.Context) (bool, error) {
	record, _, err := l.read(ctx)
	if err != nil {
		return false, err
	}
	if record.Owner == l.owner && record.Operator != "" {
		return true, nil
	}
	name, err := l.operatorInstance(ctx, l.namespace)
	if name == "" || err != nil {
		return false, err
	}
	l.Log.InfoContext(ctx, "the Argo CD operator takes over", "argocd", name)
	return true, l.update(ctx, func(record *bootstrap.Record) { record.Operator = name })
}

func recordText(object *unstructured.Unstructured) string {
	text, _, _ := unstructured.NestedString(object.Object, "data", bootstrap.RecordKey)
	return text
}

func lostRace(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
