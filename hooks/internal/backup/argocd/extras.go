package argocd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
)

const inSpec = "spec.extras"

// SuccessionRecord is the ConfigMap in which a restore tells the exports of its namespace whose backups they take over.
const SuccessionRecord = "davit-succession"

func (c *Collector) needNamedExtras() {
	for _, filter := range c.Extras {
		for _, name := range filter.Names {
			c.needed[Ref{filter.Kind, c.Namespace, name}] = inSpec
		}
	}
}

// extras adds the ConfigMaps or Secrets that Argo CD uses and `argocd admin export` leaves out.
func (c *Collector) extras(ctx context.Context, kind *Kind) error {
	matched := make([]bool, len(c.Extras))
	err := c.Client.List(ctx, kind, c.Namespace, func(object *unstructured.Unstructured) error {
		ref := Ref{kind, c.Namespace, object.GetName()}
		user, referred := c.needed[ref]
		delete(c.needed, ref)
		asked := referred && user != inSpec
		for i, filter := range c.Extras {
			if filter.Matches(ref, object.GetLabels()) {
				asked, matched[i] = true, true
			}
		}

		switch harm := harmOf(kind, object); {
		case imported(kind, object):
			return nil
		case harm != "" && referred:
			c.Notes = append(c.Notes, fmt.Sprintf("%s %s is not saved, though %s names it: %s.", kind.Name, ref.Name, user, harm))
		case harm == "" && (asked || isSetting(kind, object)):
			return c.add(kind, object, true)
		}
		return nil
	})
	for i, filter := range c.Extras {
		if filter.Kind == kind && filter.selector != nil && !matched[i] {
			c.Notes = append(c.Notes, fmt.Sprintf("%s[%d] matches no %s.", inSpec, i, kind.Name))
		}
	}
	return kube.Error(err, "listing "+kind.Name+"s")
}

// harmOf says why an object must never be restored, if it must not.
func harmOf(kind *Kind, object *unstructured.Unstructured) string {
	_, holdsKey, _ := unstructured.NestedFieldNoCopy(object.Object, "data", backup.KeyEntry)
	name := object.GetName()
	switch {
	case kind == Secret && holdsKey:
		return "it holds the key of backups, which a restore must not replace"
	case kind == Secret && object.Object["type"] == string(corev1.SecretTypeServiceAccountToken),
		kind == ConfigMap && name == "kube-root-ca.crt":
		return "it is valid only in this cluster"
	case kind == ConfigMap && isRecord(object):
		return "it is davit's own record"
	}
	return ""
}

func isRecord(configMap *unstructured.Unstructured) bool {
	name := configMap.GetName()
	return configMap.GetLabels()["davit.dev/parent"] != "" || strings.HasSuffix(name, "-restore-record") ||
		name == bootstrap.RecordConfigMap || name == bootstrap.RestoreRecordConfigMap || name == SuccessionRecord
}

// isSetting tells whether an object configures Argo CD, and is no part of one running installation.
func isSetting(kind *Kind, object *unstructured.Unstructured) bool {
	name, labels := object.GetName(), object.GetLabels()
	switch {
	case kind == ConfigMap && slices.Contains(backup.ExtraSettings, name), kind == Secret && name == NotificationsSecret:
		return true
	case kind == Secret && slices.Contains(bootstrap.TLSSecrets, name):
		return true // With strict TLS, Argo CD could not even sync whatever issues them.
	case kind == ConfigMap && name == bootstrap.PendingConfigMap:
		return true // If the cluster is lost again before it has recovered, the next recovery goes on from this.
	case labels["app.kubernetes.io/part-of"] != "argocd":
		return false
	case len(object.GetOwnerReferences()) > 0:
		return false // Its owner makes it again.
	case strings.HasPrefix(name+"-", "argocd-redis-"), strings.HasPrefix(labels["app.kubernetes.io/component"], "redis"):
		return false // An old password or script would cut the running pods off from their cache.
	}
	return name != "argocd-initial-admin-secret" && name != "argocd-app-controller-shard-cm"
}
