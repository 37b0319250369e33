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

// Result is what Ensure did.
type Result struct {
	// CRDs are those that it got through, also if it failed.
	CRDs []v1alpha1.CRDStatus
	// NotDownloaded says why the CRDs in the cluster serve in place of upstream's.
	NotDownloaded string
}

// Ensure makes the Namespace and the CRDs of input exist, and returns once the
// CRDs are Established. It writes nothing until every claim is free, and every
// CRD is compatible with what is stored and has passed a dry run.
func Ensure(ctx context.Context, client dynamic.Interface, input crds.Input, log *slog.Logger) (result Result, err error) {
	if err := checkClaims(ctx, client, input); err != nil {
		return result, err
	}
	found, err := load(ctx, client, input)
	if err != nil {
		return result, err
	}
	if result.NotDownloaded, err = found.addUpstream(ctx, client, input.Download); err != nil {
		return result, err
	}
	installer := Installer{Client: client, User: input.User, Log: log}
	changes, err := installer.check(ctx, found.definitions)
	if err != nil {
		return result, &checkError{err, changes}
	}
	if err := ensureNamespace(ctx, client, input, log); err != nil {
		return result, err
	}
	result.CRDs, err = installer.Apply(ctx, changes)
	return result, err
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
