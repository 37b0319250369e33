// Package plan shows what applying or deleting an OperatorInstall would do. It only reads, and makes dry runs.
package plan

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/install/chart"
	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/hooks/internal/install/release"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/manifest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/pod"
)

var (
	installs = operator.Controller().Parent
	quiet    = slog.New(slog.DiscardHandler)
)

// Plan is what would happen to one OperatorInstall.
type Plan struct {
	Name  string         `json:"name"`
	Steps []release.Step `json:"steps"`
	Notes []string       `json:"notes,omitempty"`
}

// Text writes the plan for a terminal. Objects that stay as they are are only counted.
func (p Plan) Text() string {
	var out strings.Builder
	fmt.Fprintf(&out, "OperatorInstall %s\n", p.Name)
	unchanged := 0
	for _, step := range p.Steps {
		if step.Action == installcrds.Leave {
			unchanged++
			continue
		}
		fmt.Fprintf(&out, "  %-8s%s\n", step.Action, strings.TrimSuffix(step.Object+": "+step.Note, ": "))
		for _, field := range step.Changes {
			fmt.Fprintf(&out, "            %s\n", field)
		}
	}
	if unchanged > 0 {
		fmt.Fprintf(&out, "  %d unchanged\n", unchanged)
	}
	for _, note := range p.Notes {
		fmt.Fprintf(&out, "  %s\n", note)
	}
	return composite.Printable(out.String())
}

// Planner plans against one cluster.
type Planner struct {
	Client *kube.Client
	// Settings should be the server's.
	Settings *pod.Settings
}

// Apply plans each OperatorInstall among docs. A ConfigMap among them takes the place of the cluster's.
func (p Planner) Apply(ctx context.Context, docs []manifest.Document) ([]Plan, error) {
	var plans []Plan
	var errs []error
	for _, doc := range docs {
		if !doc.IsDavit() || doc.Kind != installs.Kind {
			continue
		}
		stored, err := manifest.Admit(doc)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		plan, err := p.apply(ctx, stored, docs)
		if err != nil {
			errs = append(errs, doc.Errorf("", "%w", err))
			continue
		}
		plans = append(plans, plan)
	}
	if len(plans)+len(errs) == 0 {
		return nil, errors.New("the input has no OperatorInstall; `davit render` shows the children of the other kinds")
	}
	return plans, errors.Join(errs...)
}

func (p Planner) apply(ctx context.Context, stored []byte, docs []manifest.Document) (plan Plan, err error) {
	var install v1alpha1.OperatorInstall
	if err := json.Unmarshal(stored, &install); err != nil {
		return plan, err
	}
	live, err := kube.Find[metav1.PartialObjectMetadata](ctx, kube.Of(p.Client, installs, ""), install.Name)
	if err != nil {
		return plan, err
	}
	install.UID = "not-created-yet"
	if live != nil {
		install.UID = live.UID
	}
	sources, err := p.sources(slices.Concat(install.Spec.Manifests, install.Spec.CRDs), docs)
	if err != nil {
		return plan, err
	}
	plan.Name = install.Name
	switch input := operator.ReleaseInputOf(userOf(&install), install.Spec, sources, p.Settings); {
	case input.Chart != nil:
		plan.Notes = make([]string, 1)
		plan.Steps, plan.Notes[0], err = chart.Plan(ctx, p.Client, input, docs, quiet)
	case install.Spec.IsRelease():
		plan.Steps, err = p.applyManifests(ctx, input)
	default:
		plan.Steps, err = p.applyImage(ctx, &install, sources)
	}
	if install.Spec.Suspend {
		plan.Notes = append(plan.Notes, "None of this happens while spec.suspend is set.")
	}
	return plan, err
}

func (p Planner) applyManifests(ctx context.Context, input operator.ReleaseInput) ([]release.Step, error) {
	source, err := release.Read(ctx, p.Client, input)
	if err != nil {
		return nil, err
	}
	checked, err := release.Check(ctx, p.Client, input, source, quiet)
	if err != nil {
		return nil, err
	}
	return checked.Steps(ctx), nil
}

func userOf(install *v1alpha1.OperatorInstall) crds.User {
	return crds.User{Resource: installs.Plural, Name: install.Name, UID: install.UID}
}

func (p Planner) sources(from []v1alpha1.CRDSource, docs []manifest.Document) ([]crds.Source, error) {
	var sources []crds.Source
	for _, source := range from {
		if source.ConfigMapRef == nil {
			sources = append(sources, crds.Source{Text: source.Inline, URL: source.URL, SHA256: source.SHA256})
			continue
		}
		i := slices.IndexFunc(docs, func(doc manifest.Document) bool {
			return doc.Kind == composite.ConfigMaps.Kind && doc.Name == source.ConfigMapRef.Name &&
				cmp.Or(doc.Namespace, p.Settings.Namespace) == p.Settings.Namespace
		})
		if i < 0 {
			sources = append(sources, crds.Source{ConfigMap: &crds.ConfigMap{Namespace: p.Settings.Namespace, Name: source.ConfigMapRef.Name}})
			continue
		}
		var configMap corev1.ConfigMap
		if err := json.Unmarshal(docs[i].JSON, &configMap); err != nil {
			return nil, docs[i].Errorf("", "%w", err)
		}
		for _, content := range slices.SortedFunc(maps.Values(crds.Files(&configMap)), bytes.Compare) {
			sources = append(sources, crds.Source{Text: string(content)})
		}
	}
	return sources, nil
}
