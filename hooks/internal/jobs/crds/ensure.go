// Package crds is the worker that ensures a Namespace and CRDs for the
// cluster-scoped kinds. It talks to the API server, and downloads the URLs that
// it is given. It deletes nothing, and writes only to CRDs that davit created.
package crds

import (
	"context"
	"errors"
	"log/slog"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/davit-dev/davit/hooks/internal/worker"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/crds"
)

// Resource is the resource of CRDs.
var Resource = apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")

// Run is `davit job crds`.
func Run(ctx context.Context, invocation worker.Invocation, log *slog.Logger) error {
	var input crds.Input
	if err := invocation.Decode(&input); err != nil {
		return err
	}
	config, err := worker.RESTConfig()
	if err != nil {
		return err
	}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	report := crds.Report{Job: invocation.Job}
	report.CRDs, err = Ensure(ctx, client, input, log)
	if input.Report == nil {
		return err
	}
	if err != nil {
		report.Problem = err.Error()
	}
	return errors.Join(err, worker.WriteReport(ctx, client, input.Report.Namespace, input.Report.Name, report))
}

// Ensure makes the Namespace and the CRDs of input exist, and returns once the
// CRDs are Established. It writes nothing until every claim is free, and every
// CRD is compatible with what is stored and has passed a dry run. It leaves
// input.Report to its caller.
func Ensure(ctx context.Context, client dynamic.Interface, input crds.Input, log *slog.Logger) ([]v1alpha1.CRDStatus, error) {
	if err := checkClaims(ctx, client, input); err != nil {
		return nil, err
	}
	definitions, err := load(ctx, client, input)
	if err != nil {
		return nil, err
	}
	installer := installer{client: client, user: input.User, log: log}
	for _, definition := range definitions {
		if _, err := installer.install(ctx, definition, []string{metav1.DryRunAll}); err != nil {
			return nil, err
		}
	}
	if err := ensureNamespace(ctx, client, input, log); err != nil {
		return nil, err
	}
	statuses := make([]v1alpha1.CRDStatus, len(definitions))
	for i, definition := range definitions {
		origin, err := installer.install(ctx, definition, nil)
		if err != nil {
			return nil, err
		}
		statuses[i] = v1alpha1.CRDStatus{Name: definition.name, Origin: origin}
	}
	for _, definition := range definitions {
		if err := awaitEstablished(ctx, client, definition.name); err != nil {
			return nil, err
		}
	}
	return statuses, nil
}
