// Package kube is davit's one client of the API server, for workers and commands.
package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/davit-dev/davit/hooks/internal/network"
	"github.com/davit-dev/davit/hooks/internal/version"
	"github.com/davit-dev/davit/sync/composite"
)

// Pods are read by commands and workers, and are never children.
var Pods = composite.Resource{APIVersion: "v1", Kind: "Pod", Plural: "pods"}

// Client talks to the API server.
type Client struct {
	dynamic.Interface
	// REST shares the connection, for what is no plain request for an object.
	REST *rest.RESTClient
	// Namespace is that of a worker's pod or, outside a pod, that of the kubeconfig's context. Only Connect sets it.
	Namespace string

	config *rest.Config
}

func newClient(plain *rest.Config) (*Client, error) {
	plain.UserAgent = "davit/" + version.String()
	// Callers bound their own concurrency, and client-go still honours a 429.
	plain.QPS = -1
	config := dynamic.ConfigFor(plain)
	config.AcceptContentTypes = runtime.ContentTypeJSON + ", */*"
	config.Wrap(network.FailOnStall)
	client, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("making a client for the API server: %w", err)
	}
	return &Client{Interface: dynamic.New(client), REST: client, config: plain}, nil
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
	return decode[T](c.REST.Get().AbsPath(segments...).Do(ctx))
}

// Post sends a question, such as an access review, and decodes the answer.
func Post[T any](ctx context.Context, c *Client, path string, question any) (*T, error) {
	body, err := json.Marshal(question)
	if err != nil {
		return nil, err
	}
	return decode[T](c.REST.Post().AbsPath(path).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body).Do(ctx))
}

// Log returns the last lines that a container wrote, or its predecessor did.
func (c *Client) Log(ctx context.Context, namespace, pod, container string, previous bool, lines int) (string, error) {
	result := c.REST.Get().AbsPath(Path(Pods, namespace), pod, "log").Param("container", container).
		Param("previous", fmt.Sprint(previous)).Param("tailLines", fmt.Sprint(lines)).Param("limitBytes", "65536").Do(ctx)
	text, _ := result.Raw()
	return string(text), result.Error()
}

// ProbeService posts an empty object to a Service through the API server, and returns
// the HTTP status, or 0 if none came.
func (c *Client) ProbeService(ctx context.Context, namespace, service, route string) (code int) {
	c.REST.Post().AbsPath(Path(composite.Services, namespace), service, "proxy", route).MaxRetries(0).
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
