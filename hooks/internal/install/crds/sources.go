package crds

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/dynamic"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/network"
	"github.com/davit-dev/davit/hooks/internal/version"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/task"
)

const (
	maxDownload     = 16 << 20
	downloadTimeout = 2 * time.Minute
)

// load returns the CRDs of all sources.
func load(ctx context.Context, client dynamic.Interface, input crds.Input) (*collection, error) {
	found := &collection{}
	reader := newReader()
	for i, source := range input.Sources {
		where := fmt.Sprintf("crds[%d]", i)
		files, err := fetch(ctx, client, input.User, i, source)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", where, err)
		}
		before := found.documents
		for _, key := range slices.Sorted(maps.Keys(files)) {
			if err := found.addFile(reader, files[key], strings.TrimSuffix(where+", "+key, ", ")); err != nil {
				return nil, crds.InvalidCRD.Errorf("%w", err)
			}
		}
		if found.documents == before {
			return nil, crds.InvalidCRD.Errorf("%s holds no CRD", where)
		}
	}
	return found, nil
}

// ReadRelease returns the objects of the sources in an OperatorInstall's spec.manifests.
func ReadRelease(ctx context.Context, client dynamic.Interface, user *crds.User, sources []crds.Source, invalid task.Failure) ([]Document, error) {
	var documents []Document
	reader := newReader()
	for i, source := range sources {
		where := fmt.Sprintf("manifests[%d]", i)
		files, err := fetch(ctx, client, user, i, source)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", where, err)
		}
		before := len(documents)
		for _, key := range slices.Sorted(maps.Keys(files)) {
			found, err := read(reader, files[key], strings.TrimSuffix(where+", "+key, ", "))
			if err != nil {
				return nil, invalid.Errorf("%w", err)
			}
			documents = append(documents, found...)
		}
		// An empty file would otherwise prune the whole release.
		if len(documents) == before {
			return nil, invalid.Errorf("%s holds no object", where)
		}
	}
	return documents, nil
}

// fetch returns a source's files. Only those of a ConfigMap have names.
func fetch(ctx context.Context, client dynamic.Interface, user *crds.User, index int, source crds.Source) (map[string][]byte, error) {
	content := []byte(source.Text)
	var err error
	switch {
	case source.ConfigMap != nil:
		return readConfigMap(ctx, client, *source.ConfigMap, source.SHA256)
	case source.URL != "" && source.SHA256 == "":
		err = crds.ChecksumMismatch.Errorf("a url needs a sha256")
	case source.URL != "":
		content, err = Download(ctx, source.URL, source.SHA256)
	case source.InSpec:
		content, err = readInline(ctx, client, user, index, source.SHA256)
	}
	return map[string][]byte{"": content}, err
}

func readConfigMap(ctx context.Context, client dynamic.Interface, ref crds.ConfigMap, digest string) (map[string][]byte, error) {
	name := "ConfigMap " + ref.Namespace + "/" + ref.Name
	configMaps := client.Resource(corev1.SchemeGroupVersion.WithResource("configmaps")).Namespace(ref.Namespace)
	live, err := kube.Find[corev1.ConfigMap](ctx, configMaps, ref.Name)
	if err != nil {
		return nil, kube.Error(err, "reading "+name)
	}
	if live == nil {
		return nil, crds.SourceUnavailable.Errorf("%s does not exist", name)
	}
	files := crds.Files(live)
	if digest != "" && crds.DigestFiles(files) != digest {
		return nil, fmt.Errorf("%s has changed since this run began", name)
	}
	return files, nil
}

func readInline(ctx context.Context, client dynamic.Interface, user *crds.User, index int, digest string) ([]byte, error) {
	if user == nil {
		return nil, task.InvalidInput.Errorf("a source has inSpec, so the input must name the resource to read it from, in user")
	}
	live, err := kube.Find[struct {
		Spec struct {
			CRDs      []v1alpha1.CRDSource `json:"crds"`
			Manifests []v1alpha1.CRDSource `json:"manifests"`
		} `json:"spec"`
	}](ctx, UsersOf(client, user.Resource), user.Name)
	if err != nil {
		return nil, kube.Error(err, "reading "+user.Resource+"/"+user.Name)
	}
	var sources []v1alpha1.CRDSource
	if live != nil {
		// A spec has only one of the two lists.
		sources = append(live.Spec.CRDs, live.Spec.Manifests...)
	}
	if index >= len(sources) || crds.Digest([]byte(sources[index].Inline)) != digest {
		return nil, errors.New("the spec has changed since this run began")
	}
	return []byte(sources[index].Inline), nil
}

// Download returns the file at a URL, which must have the SHA-256 digest unless that is empty.
func Download(ctx context.Context, address, digest string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, crds.SourceUnavailable.Errorf("the url is not valid: %w", withoutURL(err))
	}
	// A query can hold a signature, which must not reach a log or a status.
	shown := request.URL.Scheme + "://" + request.URL.Host + request.URL.EscapedPath()
	request.Header.Set("User-Agent", "davit/"+version.String())
	// The checksum is that of the file as stored.
	request.Header.Set("Accept-Encoding", "identity")

	transport, err := network.Transport("")
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Transport: transport}).Do(request)
	if err != nil {
		return nil, downloadError(shown, err)
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests:
		return nil, task.Unreachable.Errorf("%s answers %d %s", shown, status, http.StatusText(status))
	case status != http.StatusOK:
		return nil, crds.SourceUnavailable.Errorf("%s answers %d %s", shown, status, http.StatusText(status))
	}
	content, err := io.ReadAll(io.LimitReader(response.Body, maxDownload+1))
	if err != nil {
		return nil, downloadError(shown, err)
	}
	if len(content) > maxDownload {
		return nil, crds.SourceUnavailable.Errorf("%s is larger than %d MiB; gzip it", shown, maxDownload>>20)
	}
	if actual := crds.Digest(content); digest != "" && !strings.EqualFold(actual, digest) {
		return nil, crds.ChecksumMismatch.Errorf("%s has the sha256 %s, not %s", shown, actual, digest)
	}
	return content, nil
}

func downloadError(shown string, err error) error {
	failure, ok := network.Failure(err)
	if !ok {
		failure = crds.SourceUnavailable
	}
	return failure.Errorf("downloading %s: %w", shown, withoutURL(err))
}

func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}
