package chart

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/registry"
	repo "helm.sh/helm/v4/pkg/repo/v1"
	corev1 "k8s.io/api/core/v1"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/hooks/internal/credential"
	"github.com/davit-dev/davit/hooks/internal/network"
	"github.com/davit-dev/davit/hooks/internal/version"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/task"
)

const (
	// maxDownload is above the largest public indexes.
	maxDownload = 64 << 20
	// maxNamed is how many names of one sort a message has.
	maxNamed = 10
)

// repository is where a chart comes from.
type repository struct {
	spec   *v1alpha1.OperatorChart
	url    *url.URL
	client *http.Client
	login  auth.Credential
}

// download returns a chart's archive. It stays in memory, since a worker has no disk.
func download(ctx context.Context, refs references, spec *v1alpha1.OperatorChart) ([]byte, error) {
	transport, err := network.Transport("")
	if err != nil {
		return nil, err
	}
	r := repository{spec: spec, client: &http.Client{Transport: transport}}
	if r.url, err = url.Parse(spec.Repository); err != nil {
		return nil, crds.SourceUnavailable.Errorf("spec.chart.repository: %w", err)
	}
	if spec.SecretRef != nil {
		entries, err := refs.entries(ctx, secrets, spec.SecretRef.Name)
		if err == nil {
			r.login, err = loginIn(entries, r.url.Host)
		}
		if err != nil {
			return nil, fmt.Errorf("spec.chart.secretRef: %w", err)
		}
	}
	address := strings.TrimSuffix(spec.Repository, "/") + "/" + spec.Name + ":" + spec.Version
	if !registry.IsOCI(address) {
		if address, err = r.lookUp(ctx); err != nil {
			return nil, err
		}
	}
	var archive []byte
	var digests []string
	if registry.IsOCI(address) {
		archive, digests, err = r.pull(address)
	} else {
		archive, err = r.get(ctx, address)
	}
	if err != nil {
		return nil, err
	}
	if digests = append(digests, "sha256:"+crds.Digest(archive)); spec.Digest != "" && !slices.Contains(digests, spec.Digest) {
		return nil, crds.ChecksumMismatch.Errorf("spec.chart.digest: the chart %s %s has the digest %s", spec.Name, spec.Version, digests[0])
	}
	return archive, nil
}

func loginIn(entries map[string][]byte, host string) (auth.Credential, error) {
	login := auth.Credential{
		Username: credential.Clean(string(entries[corev1.BasicAuthUsernameKey])),
		Password: credential.Clean(string(entries[corev1.BasicAuthPasswordKey])),
	}
	var config struct {
		Auths map[string]struct{ Username, Password, Auth string }
	}
	_ = json.Unmarshal(entries[corev1.DockerConfigJsonKey], &config) // One that cannot be read has no login.
	for server, entry := range config.Auths {
		server, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimPrefix(server, "https://"), "http://"), "/")
		if server != host && (!isDockerHub(server) || !isDockerHub(host)) {
			continue
		}
		login.Username, login.Password = entry.Username, entry.Password
		if pair, err := base64.StdEncoding.DecodeString(entry.Auth); err == nil && len(pair) > 0 {
			login.Username, login.Password, _ = strings.Cut(string(pair), ":")
		}
	}
	if login.Password == "" {
		return login, task.InvalidCredentials.Errorf("the Secret needs the entries username and password, or a %s with a login for %s",
			corev1.DockerConfigJsonKey, host)
	}
	return login, nil
}

func isDockerHub(host string) bool {
	return host == "docker.io" || strings.HasSuffix(host, ".docker.io")
}

// lookUp returns the address of the chart's archive, from the repository's index.
func (r repository) lookUp(ctx context.Context) (string, error) {
	address := r.url.JoinPath("index.yaml").String()
	text, err := r.get(ctx, address)
	if err != nil {
		return "", err
	}
	var index struct {
		Entries map[string][]struct {
			Version string
			URLs    []string
		}
	}
	if yaml.Unmarshal(onlyChart(text, r.spec.Name), &index) != nil && yaml.Unmarshal(text, &index) != nil || index.Entries == nil {
		return "", crds.SourceUnavailable.Errorf("spec.chart.repository: %s is not the index of a chart repository", address)
	}
	var versions []string
	for _, entry := range index.Entries[r.spec.Name] {
		if strings.TrimPrefix(entry.Version, "v") == strings.TrimPrefix(r.spec.Version, "v") && len(entry.URLs) > 0 {
			return repo.ResolveReferenceURL(r.spec.Repository, entry.URLs[0])
		}
		versions = append(versions, entry.Version)
	}
	if len(versions) == 0 {
		return "", crds.SourceUnavailable.Errorf("spec.chart.name: %s lists no chart %s", address, r.spec.Name)
	}
	return "", crds.SourceUnavailable.Errorf("spec.chart.version: %s has no version %s of %s; it has %s",
		address, r.spec.Version, r.spec.Name, composite.Some(versions, maxNamed))
}

// nextChart finds the line at which the next chart of an index begins, or the list of charts ends.
var nextChart = regexp.MustCompile(`\n(  )?[^-\s#]`)

// onlyChart cuts one chart out of an index as Helm writes it, since parsing a large index whole takes hundreds of MiB.
// It returns any other index as it is.
func onlyChart(index []byte, name string) []byte {
	head := "\n  " + name + ":"
	start := bytes.Index(index, []byte(head+"\n"))
	if start < 0 {
		return index
	}
	versions := index[start+len(head):]
	if end := nextChart.FindIndex(versions); end != nil {
		versions = versions[:end[0]]
	}
	return append([]byte("entries:"+head), versions...)
}

const maxRedirects = 10

func (r repository) isAt(address *url.URL) bool {
	return address.Scheme == r.url.Scheme && address.Host == r.url.Host
}

func (r repository) get(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, crds.SourceUnavailable.Errorf("the repository's index has an address for the chart that is not valid")
	}
	// A query can hold a signature, which must not reach a log or a status.
	shown := request.URL.Scheme + "://" + request.URL.Host + request.URL.EscapedPath()
	request.Header.Set("User-Agent", "davit/"+version.String())
	// An index or a redirect can point anywhere, and the login is for the repository alone.
	if r.login.Password != "" && r.isAt(request.URL) {
		request.SetBasicAuth(r.login.Username, r.login.Password)
	}
	client := *r.client
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if !r.isAt(next.URL) {
			next.Header.Del("Authorization")
		}
		if len(via) >= maxRedirects {
			return errors.New("too many redirects")
		}
		return nil
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, downloadError(shown, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, statusError(shown, response.StatusCode)
	}
	content, err := io.ReadAll(io.LimitReader(response.Body, maxDownload+1))
	if len(content) > maxDownload {
		return nil, crds.SourceUnavailable.Errorf("%s is larger than %d MiB", shown, maxDownload>>20)
	}
	return content, downloadError(shown, err)
}

// pull also returns the digest of the chart's manifest in the registry.
func (r repository) pull(address string) (archive []byte, digests []string, err error) {
	// With its own authorizer, Helm reads no login from the machine that it runs on.
	authorizer := auth.Client{Client: r.client, Cache: auth.NewCache()}
	if r.login.Password != "" {
		authorizer.Credential = auth.StaticCredential(r.url.Host, r.login)
	}
	options := []registry.ClientOption{registry.ClientOptHTTPClient(r.client), registry.ClientOptAuthorizer(authorizer)}
	if r.spec.PlainHTTP {
		options = append(options, registry.ClientOptPlainHTTP())
	}
	client, err := registry.NewClient(options...)
	if err != nil {
		return nil, nil, err
	}
	pulled, err := client.Pull(address)
	refused, answered := errors.AsType[*errcode.ErrorResponse](err)
	switch {
	case answered:
		return nil, nil, statusError(address, refused.StatusCode)
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		return nil, nil, statusError(address, http.StatusUnauthorized)
	case errors.Is(err, http.ErrSchemeMismatch):
		return nil, nil, crds.SourceUnavailable.Errorf("%s has no TLS; to use it as it is, set spec.chart.plainHTTP", address)
	case err != nil:
		return nil, nil, downloadError(address, err)
	}
	return pulled.Chart.Data, []string{pulled.Manifest.Digest}, nil
}

func statusError(address string, status int) error {
	answer := fmt.Sprintf("%s answers %d %s", address, status, http.StatusText(status))
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return task.InvalidCredentials.Errorf("%s; check the chart's name, and the login in spec.chart.secretRef", answer)
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests:
		return task.Unreachable.Errorf("%s", answer)
	}
	return crds.SourceUnavailable.Errorf("%s", answer)
}

func downloadError(address string, err error) error {
	if err == nil {
		return nil
	}
	failure, _ := network.Failure(err)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return cmp.Or(failure, crds.SourceUnavailable).Errorf("downloading %s: %w", address, err)
}
