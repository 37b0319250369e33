// Package settings reads the server's settings from flags and the environment,
// for the server and for `davit render`.
package settings

import (
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/sync/pod"
)

// maxCABundle is small because the bundle is copied into an annotation of every pod.
const maxCABundle = 64 << 10

// maxClusterName leaves room for more in the name of a bucket.
const maxClusterName = 24

// Register adds the settings to flags, and returns the function to call once they
// are parsed. A flag wins over its variable.
func Register(flags *flag.FlagSet, getenv func(string) string) func() (*pod.Settings, error) {
	text := func(name, variable, fallback, usage string) *string {
		return flags.String(name, cmp.Or(getenv(variable), fallback), usage+" (env "+variable+")")
	}
	namespace := text("davit-namespace", "DAVIT_NAMESPACE", "davit-system", "davit's own `namespace`, where the Jobs of cluster-scoped kinds run")
	cluster := text("cluster-name", "DAVIT_CLUSTER_NAME", "", "the `name` that marks this cluster's buckets and keys; a rebuilt cluster of the same name carries on with them")
	image := text("worker-image", "DAVIT_IMAGE", "davit:dev", "the `image` of the workers: davit's own")
	pullPolicy := text("worker-pull-policy", "DAVIT_IMAGE_PULL_POLICY", "IfNotPresent", "when to pull it: Always, IfNotPresent or Never")
	resources := text("worker-resources", "DAVIT_WORKER_RESOURCES", "", "the workers' requests and limits, as `JSON`")
	rollouts := text("rollouts-image", "ARGO_ROLLOUTS_IMAGE", "", "the default `image` of Argo Rollouts")
	mirror := text("registry-mirror", "DAVIT_REGISTRY_MIRROR", "", "a `registry` that replaces that of each default image")
	crdMirror := text(CRDMirrorFlag, CRDMirrorVariable, "", CRDMirrorUsage)
	pullSecrets := text("pull-secrets", "DAVIT_PULL_SECRETS", "", "pull Secrets for every pod, as comma-separated `names`")
	proxySecret := text("proxy-secret", "DAVIT_PROXY_SECRET", "", "a `Secret` from which every pod reads HTTP_PROXY and HTTPS_PROXY")
	caFile := text("ca-bundle-file", "DAVIT_CA_BUNDLE_FILE", "", "a PEM `file` of authorities that every pod trusts")
	omitText := cmp.Or(getenv("DAVIT_OMIT_USER_IDS"), "false")
	omitDefault, omitErr := strconv.ParseBool(omitText)
	omit := flags.Bool("omit-user-ids", omitDefault, "set no user or group ids, for OpenShift (env DAVIT_OMIT_USER_IDS)")
	proxy := func(name string) string { return cmp.Or(getenv(name), getenv(strings.ToLower(name))) }

	return func() (*pod.Settings, error) {
		s := &pod.Settings{
			Namespace:        *namespace,
			ClusterName:      *cluster,
			WorkerImage:      *image,
			WorkerPullPolicy: corev1.PullPolicy(*pullPolicy),
			RolloutsImage:    *rollouts,
			RegistryMirror:   *mirror,
			CRDMirror:        *crdMirror,
			PullSecrets:      strings.FieldsFunc(*pullSecrets, func(r rune) bool { return r == ',' || r == ' ' }),
			HTTPProxy:        proxy("HTTP_PROXY"),
			HTTPSProxy:       proxy("HTTPS_PROXY"),
			NoProxy:          proxy("NO_PROXY"),
			ProxySecret:      *proxySecret,
			APIServerHost:    getenv("KUBERNETES_SERVICE_HOST"),
			OmitUserIDs:      *omit,
		}
		if omitErr != nil {
			return nil, fmt.Errorf("DAVIT_OMIT_USER_IDS is %q: it must be true or false", omitText)
		}
		err := yaml.UnmarshalStrict([]byte(*resources), &s.WorkerResources)
		if err = cmp.Or(err, pod.Error(pod.ValidateResources(s.WorkerResources, field.NewPath("resources")))); err != nil {
			return nil, fmt.Errorf(`--worker-resources must have a form such as {"limits":{"memory":"1Gi"}}: %w`, err)
		}
		if s.CABundle, err = readCABundle(*caFile); err != nil {
			return nil, fmt.Errorf("--ca-bundle-file: %w", err)
		}
		return s, check(s)
	}
}

func check(s *pod.Settings) error {
	switch {
	case len(validation.IsDNS1123Label(s.Namespace)) > 0:
		return fmt.Errorf("--davit-namespace is %q: it must be the name of a namespace", s.Namespace)
	case s.ClusterName != "" && (len(s.ClusterName) > maxClusterName || len(validation.IsDNS1123Label(s.ClusterName)) > 0):
		return fmt.Errorf("--cluster-name is %q: it must be up to %d lower-case letters, digits and hyphens, such as prod-eu", s.ClusterName, maxClusterName)
	case s.WorkerImage == "":
		return fmt.Errorf("--worker-image is empty: set it to davit's own image")
	case !slices.Contains([]corev1.PullPolicy{corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever}, s.WorkerPullPolicy):
		return fmt.Errorf("--worker-pull-policy is %q: it must be Always, IfNotPresent or Never", s.WorkerPullPolicy)
	case strings.Contains(s.HTTPProxy+s.HTTPSProxy, "@"):
		return fmt.Errorf("HTTP_PROXY or HTTPS_PROXY holds credentials, which every pod would show: put the URLs into a Secret, and name it in --proxy-secret")
	case s.ProxySecret != "" && len(validation.IsDNS1123Subdomain(s.ProxySecret)) > 0:
		return fmt.Errorf("--proxy-secret must be the name of a Secret")
	case strings.Contains(s.RegistryMirror, "://"):
		return fmt.Errorf("--registry-mirror has a scheme: write it as mirror.example.com/path")
	}
	return CheckCRDMirror(s.CRDMirror)
}

// readCABundle passes on certificates alone: the text becomes visible in every namespace.
func readCABundle(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	rest, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	var bundle []byte
	for {
		var block *pem.Block
		if block, rest = pem.Decode(rest); block == nil {
			break
		}
		if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			return "", fmt.Errorf("%s holds a %s that is no valid certificate: remove it", path, block.Type)
		}
		bundle = append(bundle, pem.EncodeToMemory(block)...)
	}
	switch {
	case len(bundle) == 0:
		return "", fmt.Errorf("%s holds no PEM certificate", path)
	case len(bundle) > maxCABundle:
		return "", fmt.Errorf("%s is over %d KiB: list only your own authorities, the public ones are in the images", path, maxCABundle>>10)
	}
	return string(bundle), nil
}
