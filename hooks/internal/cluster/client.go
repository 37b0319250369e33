// Package cluster reads a cluster for the commands that people run. It changes nothing.
package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/davit-dev/davit/hooks/internal/version"
	"github.com/davit-dev/davit/sync/composite"
)

// Flags are kubectl's flags for choosing a cluster, a user and a namespace.
type Flags struct {
	rules     *clientcmd.ClientConfigLoadingRules
	overrides clientcmd.ConfigOverrides
}

// BindFlags adds kubectl's flags to a command.
func BindFlags(set *pflag.FlagSet) *Flags {
	f := &Flags{rules: clientcmd.NewDefaultClientConfigLoadingRules()}
	set.StringVar(&f.rules.ExplicitPath, clientcmd.RecommendedConfigPathFlag, "", "Path to the kubeconfig file")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	clientcmd.BindOverrideFlags(&f.overrides, set, names)
	return f
}

// Contexts lists the kubeconfig's contexts.
func (f *Flags) Contexts() []string {
	var names []string
	if config, err := f.rules.Load(); err == nil {
		for name := range config.Contexts {
			names = append(names, name)
		}
	}
	return names
}

// Connect returns a client, and the namespace that flags and kubeconfig choose.
func (f *Flags) Connect() (*Client, string, error) {
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(f.rules, &f.overrides)
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", fmt.Errorf("no cluster is configured: set %s, or pass --kubeconfig", clientcmd.RecommendedConfigPathEnvVar)
	} else if err != nil {
		return nil, "", err
	}
	namespace, _, err := loader.Namespace()
	if err != nil {
		return nil, "", err
	}
	client, err := New(config)
	return client, namespace, err
}

// Client reads from the API server.
type Client struct{ rest *rest.RESTClient }

// New returns a client for config.
func New(config *rest.Config) (*Client, error) {
	config = dynamic.ConfigFor(config)
	config.GroupVersion, config.AcceptContentTypes = &schema.GroupVersion{}, runtime.ContentTypeJSON+", */*"
	config.UserAgent = "davit/" + version.String()
	config.QPS, config.Timeout = -1, cmp.Or(config.Timeout, 30*time.Second)
	config.WarningHandler = rest.NoWarnings{}
	client, err := rest.RESTClientFor(config)
	return &Client{client}, err
}

// Path is where the objects of a kind are: in one namespace or, if that is empty, in all.
func Path(kind composite.Resource, namespace string) string {
	root := "/apis"
	if !strings.Contains(kind.APIVersion, "/") {
		root = "/api"
	}
	if namespace == "" || kind.Cluster {
		return path.Join(root, kind.APIVersion, kind.Plural)
	}
	return path.Join(root, kind.APIVersion, "namespaces", namespace, kind.Plural)
}

// Get decodes what the API server has at a path.
func Get[T any](ctx context.Context, c *Client, segments ...string) (*T, error) {
	return decode[T](c.rest.Get().AbsPath(segments...).Do(ctx))
}

// Post sends a question, such as an access review, and decodes the answer.
func Post[T any](ctx context.Context, c *Client, path string, question any) (*T, error) {
	body, err := json.Marshal(question)
	if err != nil {
		return nil, err
	}
	return decode[T](c.rest.Post().AbsPath(path).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body).Do(ctx))
}

// List returns the objects of a kind that match the options' selectors, from all pages.
func List[T any](ctx context.Context, c *Client, kind composite.Resource, namespace string, options metav1.ListOptions) ([]T, error) {
	var items []T
	for next := ""; ; {
		request := c.rest.Get().AbsPath(Path(kind, namespace)).Param("limit", "500")
		for name, value := range map[string]string{"labelSelector": options.LabelSelector, "fieldSelector": options.FieldSelector, "continue": next} {
			if value != "" {
				request.Param(name, value)
			}
		}
		page, err := decode[struct {
			Metadata metav1.ListMeta
			Items    []T
		}](request.Do(ctx))
		if err != nil {
			return nil, err
		}
		if items, next = append(items, page.Items...), page.Metadata.Continue; next == "" {
			return items, nil
		}
	}
}

// Log returns the last lines that a container wrote, or its predecessor did.
func (c *Client) Log(ctx context.Context, namespace, pod, container string, previous bool, lines int) (string, error) {
	result := c.rest.Get().AbsPath(Path(Pods, namespace), pod, "log").Param("container", container).
		Param("previous", fmt.Sprint(previous)).Param("tailLines", fmt.Sprint(lines)).Param("limitBytes", "65536").Do(ctx)
	text, _ := result.Raw()
	return string(text), result.Error()
}

// Knock posts an empty object to a Service through the API server, and returns
// the HTTP status, or 0 if none came.
func (c *Client) Knock(ctx context.Context, namespace, service, route string) (code int) {
	c.rest.Post().AbsPath(Path(composite.Services, namespace), service, "proxy", route).MaxRetries(0).
		SetHeader("Content-Type", runtime.ContentTypeJSON).Body([]byte("{}")).Do(ctx).StatusCode(&code)
	return code
}

func decode[T any](result rest.Result) (*T, error) {
	if err := result.Error(); err != nil {
		return nil, err
	}
	text, _ := result.Raw()
	value := new(T)
	if err := json.Unmarshal(text, value); err != nil {
		return nil, fmt.Errorf("reading the API server's answer: %w", err)
	}
	return value, nil
}
