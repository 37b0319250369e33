package kube

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// requestTimeout is for a person who waits. Workers stream long lists, and give up only on a stall.
const requestTimeout = 30 * time.Second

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

// Connect returns a command's client, and the namespace that flags and kubeconfig choose.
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
	config.Timeout, config.WarningHandler = cmp.Or(config.Timeout, requestTimeout), rest.NoWarnings{}
	client, err := newClient(config)
	return client, namespace, err
}

// Connect returns a worker's client. It uses the pod's token or, outside a pod, KUBECONFIG.
func Connect() (*Client, error) {
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil)
	config, err := loader.ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("finding the API server (outside a pod, set KUBECONFIG): %w", err)
	}
	if config.Host == "https://"+net.JoinHostPort(os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT")) {
		config.Proxy = http.ProxyURL(nil) // A pod's proxy is for the way out of the cluster.
	}
	config.DisableCompression = true // It costs the API server more than it saves inside a cluster.
	config.WarningHandler = rest.NewWarningWriter(os.Stderr, rest.WarningWriterOptions{Deduplicate: true})
	client, err := newClient(config)
	if err == nil {
		client.Namespace, _, err = loader.Namespace()
	}
	return client, err
}
