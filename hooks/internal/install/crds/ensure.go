// Package crds ensures a Namespace and CRDs. It talks to the API server, and downloads the URLs that
// it is given. It deletes nothing, and writes only to CRDs that davit created or is told to adopt.
package crds

import (
	"context"
	"errors"
	"log/slog"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/dynamic"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/crds"
)

// Resource is the resource of CRDs.
var Resource = apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")

// Ensure makes the Namespace and the CRDs of input exist, and returns once the
// CRDs are Established. It writes nothing until every claim is free, and every
// CRD is compatible with what is stored and has passed a dry run. With an error it
// still returns the CRDs that it got through.
func Ensure(ctx context.Context, client dynamic.Interface, input crds.Input, log *slog.Logger) ([]v1alpha1.CRDStatus, error) {
	if err := checkClaims(ctx, client, input); err != nil {
		return nil, err
	}
	definitions, err := load(ctx, client, input)
	if err != nil {
		return nil, err
	}
	installer := Installer{Client: client, User: input.User, Log: log}
	changes, err := installer.check(ctx, definitions)
	if err != nil {
		return nil, &checkError{err, changes}
	}
	if err := ensureNamespace(ctx, client, input, log); err != nil {
		return nil, err
	}
	return installer.Apply(ctx, changes)
}

// checkError is a failure before the first write, with what was planned until then.
type checkError struct {
	error
	changes []Change
}

func (e *checkError) Unwrap() error { return e.error }

// Narrowed names the CRDs whose objects a failed run had to read.
func Narrowed(err error) (names []string) {
	if failed, ok := errors.AsType[*checkError](err); ok {
		for _, change := range failed.changes {
			if change.narrowed {
				names = append(names, change.Name)
			}
		}
	}
	return names
}
