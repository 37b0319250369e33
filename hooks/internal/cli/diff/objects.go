// Package diff compares a backup with another one, or with the Argo CD in a cluster.
package diff

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/davit-dev/davit/hooks/internal/backup/archive"
	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
)

// Objects are one side of a comparison. Those of Argo CD's own namespace name none.
type Objects map[argocd.Ref]*unstructured.Unstructured

// AddSaved adds an object of a backup.
func (o Objects) AddSaved(document archive.Document) error {
	object := &unstructured.Unstructured{}
	if err := json.Unmarshal(document.JSON, &object.Object); err != nil {
		return err
	}
	return o.add(object, false)
}

func (o Objects) add(object *unstructured.Unstructured, _ bool) error {
	kind, _ := argocd.KindOf(object.GetAPIVersion(), object.GetKind())
	delete(object.Object, "status") // It is most of an Application, and is not compared.
	o[argocd.Ref{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()}] = object
	return nil
}

// Live reads what a backup made now would hold. It also looks for all that the saved one
// has, and in the namespaces that were searched for it, since the export's spec is not known.
func Live(ctx context.Context, client *argocd.Client, namespace string, searched []string, saved Objects) (Objects, error) {
	live := Objects{}
	collector := argocd.Collector{Client: client, Namespace: namespace, Named: slices.Clone(searched), Add: live.add, MayBeWiped: true}
	for ref := range saved {
		if ref.Namespace != "" {
			collector.Named = append(collector.Named, ref.Namespace)
		}
		if ref.Kind == argocd.ConfigMap || ref.Kind == argocd.Secret {
			collector.Extras = append(collector.Extras, argocd.Filter{Kind: ref.Kind, Names: []string{ref.Name}})
		}
	}
	if err := collector.Collect(ctx); err != nil {
		return nil, err
	}
	// Otherwise their Applications would show as removed.
	if unread := slices.DeleteFunc(collector.Unsaved, func(other string) bool { return !slices.Contains(collector.Named, other) }); len(unread) > 0 {
		return nil, fmt.Errorf("you may not list the Applications and ApplicationSets of %s", argocd.Enumerate(unread))
	}
	return live, nil
}
