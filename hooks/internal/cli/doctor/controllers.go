package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/davit-dev/davit/hooks/internal/cli/cluster"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds"
)

// kindsOffAnnotation, on the hook server's Deployment, lists the plurals that have no controller on purpose.
const kindsOffAnnotation = v1alpha1.Group + "/kinds-off"

// StartGrace is how long a new controller may take to start: twice Metacontroller's default discovery interval.
const StartGrace = time.Minute

const hookServerSelector = "app.kubernetes.io/name=davit-hooks"

type controller struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ParentResource struct{ APIVersion, Resource string }
		Hooks          struct {
			Sync struct{ Webhook webhook }
		}
	}
}

// serves looks at the parent and not the name, since a kind may be sharded over several controllers.
func (e *doctor) serves(kind *composite.Controller) bool {
	return slices.ContainsFunc(e.controllers, func(c controller) bool { return c.Spec.ParentResource.Resource == kind.Parent.Plural })
}

func (e *doctor) compositeControllers(ctx context.Context) (string, error) {
	all, err := kube.List[controller](ctx, e.client, cluster.CompositeControllers, "", metav1.ListOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return "", err
	}
	e.controllers = slices.DeleteFunc(append([]controller{}, all...), func(c controller) bool {
		return c.Spec.ParentResource.APIVersion != v1alpha1.APIVersion
	})
	servers, err := e.workloads(ctx, composite.Deployments, "", hookServerSelector)
	if err != nil {
		return "", err
	}

	var missing, off []string
	for _, kind := range kinds.All() {
		switch {
		case e.serves(kind):
		case slices.ContainsFunc(servers, func(w workload) bool {
			return slices.Contains(strings.Split(w.Annotations[kindsOffAnnotation], ","), kind.Parent.Plural)
		}):
			off = append(off, kind.Parent.Plural)
		default:
			missing = append(missing, kind.Name())
		}
	}
	if len(missing) > 0 {
		e.add(Error, "no CompositeController "+some(missing), reinstall)
	}
	healthy := fmt.Sprintf("%d installed", len(e.controllers))
	if len(off) > 0 {
		healthy += "; switched off: " + some(off)
	}
	e.secured(servers)
	return healthy, e.started(ctx)
}

// secured goes by the server's arguments: an older Metacontroller's CRD drops these fields from the controllers.
func (e *doctor) secured(servers []workload) {
	if !slices.ContainsFunc(servers, func(w workload) bool {
		container := &w.Spec.Template.Spec.Containers[0]
		return argument(container, "tls-cert-file")+argument(container, "token-file") != ""
	}) {
		return
	}
	for _, w := range e.metacontrollers {
		_, tag := programAndTag(metacontrollerContainer(w).Image)
		if running, err := version.ParseGeneric(tag); err == nil && running.LessThan(securedMetacontroller) {
			e.add(Error, fmt.Sprintf("the hooks have TLS or a token, which %s cannot use at %s", w, tag),
				fmt.Sprintf("upgrade it, with its CRDs, to v%s or later; then %s", securedMetacontroller, reinstall))
		}
	}
}

// started looks for controllers that Metacontroller could not start, or does not look at.
func (e *doctor) started(ctx context.Context) error {
	events, err := cluster.LatestEvents(ctx, e.client, metav1.NamespaceDefault, "involvedObject.kind="+cluster.CompositeControllers.Kind)
	if err != nil {
		return err
	}
	var ignored []string
	for _, c := range e.controllers {
		if event := events[c.UID]; event.Type == corev1.EventTypeWarning {
			severity, fix := Error, "provide what it names; Metacontroller tries again by itself"
			if e.now.Sub(c.CreationTimestamp.Time) < StartGrace {
				e.starting = true
				severity, fix = Warning, "wait a moment: Metacontroller finds a new CRD only within its --discovery-interval"
			}
			e.add(severity, fmt.Sprintf("Metacontroller has not started %s: %s", c.Name, event.Message), fix)
		}
		if len(e.metacontrollers) > 0 && !slices.ContainsFunc(e.metacontrollers, func(w workload) bool {
			selector, err := labels.Parse(argument(metacontrollerContainer(w), "target-label-selector"))
			return err != nil || selector.Matches(labels.Set(c.Labels))
		}) {
			ignored = append(ignored, c.Name)
		}
	}
	if len(ignored) > 0 {
		e.add(Error, "Metacontroller's --target-label-selector leaves out "+some(ignored), "give them the label that it selects (the chart's controllerLabels)")
	}
	return nil
}
