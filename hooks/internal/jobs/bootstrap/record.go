package bootstrap

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
)

// recordStore reads and writes one bootstrap's record.
type recordStore struct {
	Cluster
	namespace string
	owner     types.UID
}

func (l recordStore) record() kube.Record[bootstrap.Record] {
	return kube.Record[bootstrap.Record]{Client: l.Client, Namespace: l.namespace, Name: bootstrap.RecordConfigMap, Entry: bootstrap.RecordKey}
}

// read returns the stored record, whoever it belongs to.
func (l recordStore) read(ctx context.Context) (bootstrap.Record, error) {
	record, err := l.record().Read(ctx)
	if errors.Is(err, kube.ErrDamaged) {
		// What was handed over still shows on the objects themselves.
		l.Log.WarnContext(ctx, "the record cannot be read and is started afresh")
		return record, nil
	}
	return record, err
}

// update replaces an earlier bootstrap's record, but for what holds of the Argo CD itself.
func (l recordStore) update(ctx context.Context, change func(*bootstrap.Record)) error {
	return l.record().Update(ctx, func(record *bootstrap.Record) {
		if record.Owner != l.owner {
			*record = bootstrap.Record{Owner: l.owner, InstallationID: record.InstallationID, HelmRelease: record.HelmRelease, Recovery: record.Recovery}
		}
		change(record)
	})
}

// operatorTookOver tells whether an ArgoCD resource exists or ever did, and records a new one.
func (l recordStore) operatorTookOver(ctx context.Context) (bool, error) {
	record, err := l.read(ctx)
	if err != nil {
		return false, err
	}
	if record.Owner == l.owner && record.Operator != "" {
		return true, nil
	}
	instance, err := l.operatorInstance(ctx, l.namespace)
	if instance == nil || err != nil {
		return false, err
	}
	l.Log.InfoContext(ctx, "the Argo CD operator takes over", "argocd", instance.GetName())
	return true, l.update(ctx, func(record *bootstrap.Record) { record.Operator, record.Retire = instance.GetName(), true })
}
