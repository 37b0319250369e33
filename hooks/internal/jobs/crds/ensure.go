// Package crds is the worker that ensures a Namespace and CRDs for the
// cluster-scoped kinds. It talks to the API server, and downloads the URLs that
// it is given. It deletes nothing, and writes only to CRDs that davit created.
package crds

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/davit-dev/davit/hooks/internal/worker"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/task"
)

// maxProblem keeps a report short enough for a condition. The log has the whole text.
const maxProblem = 1500

// Resource is the resource of CRDs.
var Resource = apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")

// Run is `davit job crds`.
func Run(ctx context.Context, invocation worker.Invocation, log *slog.Logger) error {
	var input crds.Input
	if err := invocation.Decode(&input); err != nil {
		return err
	}
	client, err := worker.Client()
	if err != nil {
		return err
	}
	statuses, err := Ensure(ctx, client, input, log)
	return Conclude(ctx, client, input.Report, crds.Report{Job: invocation.Job, CRDs: statuses}, err)
}

// Conclude writes the report of a run that ended with err, if there is a
// ConfigMap for it, and returns the error to exit with.
func Conclude(ctx context.Context, client dynamic.Interface, to *crds.ConfigMap, report crds.Report, err error) error {
	if to == nil {
		return err
	}
	if err != nil {
		report.Reason, report.Problem = task.FailureOf(err).Reason, err.Error()
		if len(report.Problem) > maxProblem {
			report.Problem = strings.ToValidUTF8(report.Problem[:maxProblem], "") + "…"
		}
	}
	return errors.Join(err, worker.WriteReport(ctx, client, to.Namespace, to.Name, report))
}

// Ensure makes the Namespace and the CRDs of input exist, and returns once the
// CRDs are Established. It writes nothing until every claim is free, and every
// CRD is compatible with what is stored and has passed a dry run. With an error it
// still returns the CRDs that it got through. It leaves input.Report to its caller.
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
	var statuses []v1alpha1.CRDStatus
	for _, definition := range definitions {
		origin, err := installer.install(ctx, definition, nil)
		if err != nil {
			return statuses, err
		}
		statuses = append(statuses, v1alpha1.CRDStatus{Name: definition.name, Origin: origin})
	}
	for _, definition := range definitions {
		if err := awaitEstablished(ctx, client, definition.name); err != nil {
			return statuses, err
		}
	}
	return statuses, nil
}
