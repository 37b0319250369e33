package chart

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	helmkube "helm.sh/helm/v4/pkg/kube"
	helmrelease "helm.sh/helm/v4/pkg/release"
	releasecommon "helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"sigs.k8s.io/yaml"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/hooks/internal/install/release"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

// revision is a revision of the Helm release, with its objects.
type revision struct {
	*releasev1.Release
	operation operation
	source    release.Source
	// resumes says that it is another try of the last revision, which has failed.
	resumes bool
}

// errNeedsCRDs is the error of a template that looks up a kind which the chart has yet to install.
var errNeedsCRDs = errors.New("a template looks up objects of the chart's own CRDs, so it can be rendered only once they are installed")

// load returns a fresh copy, since Helm changes a chart as it works out which subcharts are enabled.
func (r *run) load() (*chartv2.Chart, error) {
	chart, err := loader.LoadArchive(bytes.NewReader(r.archive))
	if err != nil {
		return nil, operator.InvalidRelease.Errorf("the chart %s %s cannot be read: %w", r.input.Chart.Name, r.input.Chart.Version, err)
	}
	if chart.Metadata.Type == "library" {
		return nil, operator.InvalidRelease.Errorf("spec.chart.name: %s is a library chart, which cannot be installed", chart.Name())
	}
	for _, needed := range chart.Metadata.Dependencies {
		if !slices.ContainsFunc(chart.Dependencies(), func(have *chartv2.Chart) bool { return have.Name() == needed.Name }) {
			return nil, operator.InvalidRelease.Errorf("the chart's archive lacks its subchart %s; package it with --dependency-update", needed.Name)
		}
	}
	return chart, nil
}

// folderCRDs returns the objects in the folders crds/ of a chart and its enabled subcharts. It uses the chart up.
func (r *run) folderCRDs(chart *chartv2.Chart) (documents []installcrds.Document, err error) {
	if err := chartutil.ProcessDependencies(chart, r.values.merged); err != nil {
		return nil, operator.InvalidRelease.Errorf("%w", err)
	}
	for _, file := range chart.CRDObjects() {
		found, err := documentsIn(string(file.File.Data), file.Filename, false)
		if err != nil {
			return nil, err
		}
		documents = append(documents, found...)
	}
	return withoutRepeatedCRDs(documents), nil
}

// capabilities are the cluster's, with the kinds of crds/. Helm installs those before it renders.
func (r *run) capabilities(definitions []installcrds.Document) (*common.Capabilities, error) {
	discovery, _ := r.getter.ToDiscoveryClient()
	version, err := discovery.ServerVersion()
	if err != nil {
		return nil, kube.Error(err, "reading the version of Kubernetes")
	}
	served, err := action.GetVersionSet(discovery)
	if err != nil {
		return nil, kube.Error(err, "reading the API groups")
	}
	for _, document := range definitions {
		var crd struct {
			Spec struct {
				Group    string
				Names    struct{ Kind string }
				Versions []struct {
					Name   string
					Served bool
				}
			}
		}
		_ = json.Unmarshal(document.JSON, &crd) // The check of the CRDs reports a faulty one.
		for _, v := range crd.Spec.Versions {
			if v.Served {
				served = append(served, crd.Spec.Group+"/"+v.Name, crd.Spec.Group+"/"+v.Name+"/"+crd.Spec.Names.Kind)
			}
		}
	}
	return &common.Capabilities{
		APIVersions: served,
		KubeVersion: common.KubeVersion{Version: version.GitVersion, Major: version.Major, Minor: version.Minor},
		HelmVersion: common.DefaultCapabilities.HelmVersion,
	}, nil
}

// render has Helm make the next revision as a dry run, which reads the cluster for lookup and writes nothing.
func (r *run) render(ctx context.Context, op operation) error {
	chart, err := r.load()
	if err != nil {
		return err
	}
	last := r.history.last()
	resumes := last != nil && last.Info.Status == releasecommon.StatusFailed && madeByDavit(last) && r.fits(last, chart)
	definitions, err := r.folderCRDs(chart)
	if err != nil {
		return err
	}
	if r.config.Capabilities, err = r.capabilities(definitions); err != nil {
		return err
	}
	if chart, err = r.load(); err != nil {
		return err
	}
	rendered, err := r.callHelm(ctx, op, chart, r.values.merged, action.DryRunServer)
	switch {
	case err == nil:
	case len(definitions) > 0 && strings.Contains(err.Error(), "unable to get apiresource"):
		r.next.source.Documents = definitions
		return operator.InvalidRelease.Errorf("%w: %w", errNeedsCRDs, err)
	default:
		return operator.InvalidRelease.Errorf("rendering the chart: %w", err)
	}
	r.next = revision{Release: rendered, operation: op, resumes: resumes}
	if r.continues() {
		rendered.Manifest, rendered.Hooks = last.Manifest, notYetRun(last.Hooks)
		err = r.takeAsStored(definitions)
	} else {
		err = r.customize(definitions)
	}
	if err != nil {
		return err
	}
	if rendered.Manifest, err = keepingData(rendered.Manifest); err != nil {
		return err
	}
	r.leaveOutFinishedHooks()
	before, _ := op.events()
	r.next.source.Chart.JobsFirst = slices.ContainsFunc(hooksOf(r.next.Hooks, before), func(hook *releasev1.Hook) bool { return runs(hook.Kind) })
	r.next.source.Chart.Earlier, err = r.earlierObjects()
	return err
}

// callHelm is `helm install` or `helm upgrade`, with the command's defaults.
func (r *run) callHelm(ctx context.Context, op operation, chart *chartv2.Chart, values map[string]any, dryRun action.DryRunStrategy) (*releasev1.Release, error) {
	var made helmrelease.Releaser
	var err error
	// The context ends Helm's waits through its client. Given here, it would leave them running behind the result.
	ctx = context.WithoutCancel(ctx)
	if op == install {
		call := action.NewInstall(r.config)
		call.Namespace, call.ReleaseName, call.DryRunStrategy = r.namespace, r.name, dryRun
		call.WaitStrategy, call.Timeout = helmkube.HookOnlyStrategy, r.hookTimeout
		call.Replace, call.SkipCRDs, r.config.Releases.MaxHistory = true, true, maxHistory
		made, err = call.RunWithContext(ctx, chart, values)
	} else {
		if r.history.last() == nil {
			r.history.revisions = []*releasev1.Release{{
				Name: r.name, Namespace: r.namespace, ApplyMethod: string(releasev1.ApplyMethodServerSideApply),
				Info: &releasev1.Info{Status: releasecommon.StatusDeployed, FirstDeployed: action.Timestamper()},
			}}
		}
		call := action.NewUpgrade(r.config)
		call.Namespace, call.DryRunStrategy = r.namespace, dryRun
		call.WaitStrategy, call.Timeout = helmkube.HookOnlyStrategy, r.hookTimeout
		call.ResetValues, call.MaxHistory = true, maxHistory
		made, err = call.RunWithContext(ctx, r.name, chart, values)
	}
	revision, _ := made.(*releasev1.Release)
	return revision, err
}

// customize applies patches and images to the objects and the hooks of r.next, and fills in its source.
func (r *run) customize(definitions []installcrds.Document) error {
	objects, err := documentsIn(r.next.Manifest, r.next.Chart.Name(), true)
	if err != nil {
		return err
	}
	hooks, unnamed, err := hookDocuments(r.next.Hooks)
	if err != nil {
		return err
	}
	all, err := release.Customize(slices.Concat(objects, hooks, definitions), r.input)
	if err != nil {
		return err
	}
	isHook := func(document installcrds.Document) bool {
		return !document.Templated && slices.ContainsFunc(hooks, func(hook installcrds.Document) bool { return hook.Where == document.Where })
	}
	objects, definitions = nil, nil
	var patchedHooks []installcrds.Document
	for _, document := range all {
		switch {
		case document.Templated:
			objects = append(objects, document)
		case isHook(document):
			patchedHooks = append(patchedHooks, document)
		default:
			definitions = append(definitions, document)
		}
	}
	r.next.source = r.sourceOf(objects, patchedHooks, definitions)
	if !r.customized() {
		return nil
	}
	if r.next.Manifest, err = manifestOf(objects); err != nil {
		return err
	}
	r.next.Hooks, err = hooksFrom(patchedHooks)
	r.next.Hooks = append(r.next.Hooks, unnamed...)
	return err
}

func (r *run) sourceOf(objects, hooks, definitions []installcrds.Document) release.Source {
	hookCRDs := slices.DeleteFunc(slices.Clone(hooks), func(hook installcrds.Document) bool { return !isCRD(hook) })
	return release.Source{
		Documents: withoutRepeatedCRDs(slices.Concat(objects, hookCRDs, definitions)),
		Chart:     &release.Chart{Recorded: r.recorded(), Hooks: hooks},
	}
}

// recorded tells whether Helm has stored revisions of an installed release.
func (h *helm) recorded() bool { return h.history.installed() && h.history.last().Version > 0 }

// hookDocuments returns apart the hooks that have a generateName in place of a name, since no patch can take them.
func hookDocuments(hooks []*releasev1.Hook) (documents []installcrds.Document, unnamed []*releasev1.Hook, err error) {
	for _, hook := range hooks {
		if hook.Name == "" {
			unnamed = append(unnamed, hook)
			continue
		}
		found, err := documentsIn(hook.Manifest, hook.Path, false)
		if err != nil {
			return nil, nil, err
		}
		documents = append(documents, found...)
	}
	return documents, unnamed, nil
}

// hooksFrom has Helm read hooks again, since a patch may have changed their events or their weights.
func hooksFrom(documents []installcrds.Document) ([]*releasev1.Hook, error) {
	files := map[string]string{}
	for _, document := range documents {
		text, err := yaml.JSONToYAML(document.JSON)
		if err != nil {
			return nil, err
		}
		files[document.Where] += "---\n" + string(text)
	}
	hooks, others, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err == nil && len(others) > 0 {
		err = fmt.Errorf("%s: a patch has removed helm.sh/hook from a %s; delete the hook with the patch instead", others[0].Name, others[0].Head.Kind)
	}
	if err != nil {
		return nil, operator.InvalidRelease.Errorf("%w", err)
	}
	return hooks, nil
}

// reuse makes the deployed revision the source.
func (r *run) reuse(deployed *releasev1.Release, chart *chartv2.Chart) error {
	definitions, err := r.folderCRDs(chart)
	if err != nil {
		return err
	}
	r.next = revision{Release: deployed, operation: repair}
	if err := r.takeAsStored(definitions); err != nil {
		return err
	}
	r.next.source.Chart.Repair = true
	return nil
}

// takeAsStored is customize for the objects and hooks of a stored revision, which are patched already. Those of crds/ are not stored.
func (r *run) takeAsStored(definitions []installcrds.Document) error {
	objects, err := documentsIn(r.next.Manifest, r.next.Chart.Name(), true)
	if err != nil {
		return err
	}
	hooks, _, err := hookDocuments(r.next.Hooks)
	if err != nil {
		return err
	}
	definitions, err = release.CustomizePart(definitions, r.input)
	r.next.source = r.sourceOf(objects, hooks, definitions)
	r.next.source.Chart.Earlier = objects
	return err
}

// earlierObjects returns those of the deployed revision, and of a later one that the helm command has left failed.
// davit's record has those of its own revisions.
func (h *helm) earlierObjects() (documents []installcrds.Document, err error) {
	for _, revision := range slices.Compact([]*releasev1.Release{h.history.deployed(), h.history.last()}) {
		if revision == nil || !h.recorded() || madeByDavit(revision) {
			continue
		}
		found, err := documentsIn(revision.Manifest, h.name, true)
		if err != nil {
			return nil, err
		}
		documents = append(documents, slices.DeleteFunc(found, isCRD)...)
	}
	return documents, nil
}
