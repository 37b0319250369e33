package crds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/dynamic"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/upstream"
)

// upstreamTimeout is for all files together. A cluster with no way out, and CRDs of its own, must not wait long.
const upstreamTimeout = time.Minute

// addUpstream downloads those of a program's CRDs that no source has: all of them, or none.
// With none it says why, and fails unless the CRDs in the cluster fit the version.
func (c *collection) addUpstream(ctx context.Context, client dynamic.Interface, from *crds.Download) (notDownloaded string, err error) {
	if from == nil {
		return "", nil
	}
	lacking := slices.DeleteFunc(slices.Clone(from.Files), func(file crds.File) bool { return c.index(file.Name) >= 0 })
	downloaded, failure := downloadAll(ctx, from, lacking)
	if failure == nil {
		c.definitions = append(c.definitions, downloaded...)
		return "", nil
	}
	for _, file := range lacking {
		live, err := kube.Find[apiextensionsv1.CustomResourceDefinition](ctx, client.Resource(Resource), file.Name)
		if err != nil {
			return "", kube.Error(err, "reading CRD "+file.Name)
		}
		if fault := misfit(live, from); fault != "" {
			return "", crds.Unavailable.Errorf("CRD %s %s, and %w", file.Name, fault, failure)
		}
		c.definitions = append(c.definitions, definition{name: file.Name, where: "CRD " + file.Name, keep: true})
	}
	return failure.Error(), nil
}

func downloadAll(ctx context.Context, from *crds.Download, files []crds.File) ([]definition, error) {
	ctx, cancel := context.WithTimeout(ctx, upstreamTimeout)
	defer cancel()
	var all []definition
	for _, file := range files {
		if from.Impossible != "" {
			return nil, errors.New(from.Impossible)
		}
		content, err := Download(ctx, file.URL, file.SHA256)
		if err != nil {
			return nil, err
		}
		found, err := expect(content, file)
		if err != nil {
			return nil, err
		}
		found.version, found.sha256 = from.Version, crds.Digest(content)
		all = append(all, found)
	}
	return all, nil
}

// CheckFile fails unless a download is the one CRD that it should be.
func CheckFile(content []byte, file crds.File) error {
	_, err := expect(content, file)
	return err
}

func expect(content []byte, file crds.File) (definition, error) {
	var found collection
	if err := found.addFile(newReader(), content, file.URL); err != nil {
		return definition{}, err
	}
	if len(found.definitions) != 1 || found.definitions[0].name != file.Name {
		return definition{}, fmt.Errorf("%s is not the CRD %s", file.URL, file.Name)
	}
	return found.definitions[0], nil
}

// misfit completes a sentence that says why a CRD, which may be nil, cannot serve a version. It is empty if it can.
// Someone else's CRDs are theirs to upgrade, and the patches of one minor version can share theirs.
func misfit(live *apiextensionsv1.CustomResourceDefinition, from *crds.Download) string {
	if live == nil {
		return "is missing"
	}
	has := cmp.Or(live.Annotations[versionAnnotation], from.Running)
	hasMinor, wantsMinor := upstream.Minor(has), upstream.Minor(from.Version)
	switch origin := OriginOf(live); {
	case origin == v1alpha1.CRDPlaceholder:
		return "is a stand-in that accepts any field"
	case origin == v1alpha1.CRDFromSource && hasMinor != "" && wantsMinor != "" && hasMinor != wantsMinor:
		return "is that of " + has
	}
	return ""
}
