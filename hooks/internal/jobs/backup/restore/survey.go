package restore

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/task"
)

// survey finds, before the first write, whatever would stop the restore half way,
// which objects exist, and which of them the backup lacks.
func (w *writer) survey(ctx context.Context) error {
	home := w.input.Namespace
	others := w.otherTargets()
	if err := w.requireMapping(); err != nil {
		return err
	}
	if err := w.requireAccess(ctx, others); err != nil {
		return err
	}
	for _, kind := range argocd.Kinds {
		if kind == argocd.ConfigMap {
			continue // They are few, and never pruned.
		}
		places := []string{home}
		if kind.AnyNamespace {
			places = append(places, others...)
		}
		for _, namespace := range places {
			if err := w.surveyKind(ctx, kind, namespace); err != nil {
				return err
			}
		}
	}
	filter := w.contents.filter
	if err := cmp.Or(filter.exclude.requireMatches("in the backup or the cluster"), filter.include.requireDistinct()); err != nil {
		return err
	}

	settings, err := w.client.Get(ctx, argocd.Ref{Kind: argocd.ConfigMap, Namespace: home, Name: argocd.MainSettings})
	if err == nil {
		w.noteInstanceLabel(settings)
	} else if !apierrors.IsNotFound(err) {
		return kube.Error(err, "reading ConfigMap "+argocd.MainSettings)
	}
	return nil
}

// otherSources are the backup's other namespaces that the restore writes or prunes.
func (w *writer) otherSources() []string {
	return slices.DeleteFunc(slices.Clone(w.contents.others), func(from string) bool {
		pruned := w.input.Prune && w.searched(from) && w.contents.filter.reaches(from)
		return w.contents.place.target(from) == "" || !pruned && !slices.Contains(w.contents.used, from)
	})
}

func (w *writer) otherTargets() []string {
	var targets []string
	for _, from := range w.otherSources() {
		if to := w.contents.place.target(from); to != w.input.Namespace {
			targets = append(targets, to)
		}
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

// searched tells whether the backup is known to have all that a namespace held.
func (w *writer) searched(from string) bool {
	manifest := w.contents.manifest
	return from == w.contents.place.origin || argocd.AnyMatches(slices.Concat(manifest.ApplicationNamespaces, manifest.NamespacePatterns), from)
}

// requireMapping keeps a copy in another namespace out of the namespaces that the original may still use.
func (w *writer) requireMapping() error {
	place := w.contents.place
	unmapped := slices.DeleteFunc(w.otherSources(), func(from string) bool {
		_, named := place.mapped(from)
		return named || from == place.home
	})
	if w.beforeStart || place.origin == place.home || len(unmapped) == 0 {
		return nil
	}
	return backup.MappingMissing.Errorf("the backup is of the Argo CD in %s, and this restore into %s would also write to namespaces that the original may still use: %s",
		place.origin, place.home, argocd.Enumerate(unmapped))
}

func (w *writer) requireAccess(ctx context.Context, namespaces []string) error {
	refused, err := w.client.Refused(ctx, w.input.Namespace, backup.RestoreVerbs(w.input.Prune), namespaces)
	if len(refused) > 0 {
		return task.AccessDenied.Errorf("no access to Applications in %s. %s", argocd.Enumerate(refused), backup.GrantAdvice(w.input.Namespace))
	}
	return err
}

func (w *writer) surveyKind(ctx context.Context, kind *argocd.Kind, namespace string) error {
	var serving []string
	err := w.client.ListMetadata(ctx, kind, namespace, func(live *unstructured.Unstructured) error {
		ref := argocd.Ref{Kind: kind, Namespace: namespace, Name: live.GetName()}
		for _, former := range w.contents.formerly(ref) {
			w.contents.filter.exclude.count(former, live.GetLabels())
		}
		switch {
		case w.contents.saved[ref]:
			w.existing[ref] = true
			w.waiting[ref] = argocd.IsPaused(kind, live) || kind == argocd.ApplicationSet && w.record.Attempts > 0
		case w.input.Prune && w.prunable(ref, live):
			w.surplus = append(w.surplus, ref)
		default:
			return nil
		}
		if w.input.Drill && inService(kind, live) {
			serving = append(serving, ref.String())
		}
		return nil
	})
	switch {
	case len(serving) > 0:
		return task.InvalidInput.Errorf("spec.drill: nothing was changed, since a drill would disarm what no drill made: %s. "+
			"Run it in a scratch namespace, and map other namespaces to scratch ones", argocd.Enumerate(serving))
	case !apierrors.IsNotFound(err):
		return kube.Error(err, fmt.Sprintf("listing %ss in namespace %s", kind.Name, namespace))
	case w.contents.objects[kind] != nil:
		return backup.ArgoCDNotFound.Errorf("the backup holds %ss, and the CRD %s.%s is not installed", kind.Name, kind.Resource, kind.Group())
	}
	return nil
}

// prunable is asked of an object that the backup lacks.
func (w *writer) prunable(ref argocd.Ref, live *unstructured.Unstructured) bool {
	switch {
	case ref.Kind == argocd.Secret && (!argocd.OwnsSecret(live) || ref.Name == argocd.MainSecret || ref.Name == w.input.SecretName):
		return false
	case slices.Contains(w.contents.manifest.SkippedKinds, ref.Kind.Name), w.contents.excludesLive(ref, live.GetLabels()):
		return false
	}
	return slices.ContainsFunc(w.contents.formerly(ref), func(former argocd.Ref) bool {
		w.contents.filter.include.count(former, live.GetLabels())
		return w.searched(former.Namespace) && w.contents.filter.includes(former, live.GetLabels())
	})
}

// noteInstanceLabel learns a tracking label that Argo CD was told to use.
func (w *writer) noteInstanceLabel(settings *unstructured.Unstructured) {
	if label, _, _ := unstructured.NestedString(settings.Object, "data", "application.instanceLabelKey"); label != "" {
		w.instanceLabels = append(w.instanceLabels, label)
	}
}
