package bucket

import (
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/pod"
)

// validate checks what the CRD cannot, and what the builders rely on.
func validate(spec v1alpha1.BucketSpec) error {
	errs := append(validateConnection(spec), validateAccess(spec.Access)...)
	path := field.NewPath("spec")
	if spec.Policy != nil && strings.TrimSpace(*spec.Policy) != "" {
		if err := json.Unmarshal([]byte(*spec.Policy), &struct{}{}); err != nil {
			errs = append(errs, field.Invalid(path.Child("policy"), field.OmitValueType{}, "must be a JSON document: "+err.Error()))
		}
	}
	if spec.VerifyEvery != "" && interval(spec) < time.Minute {
		errs = append(errs, field.Invalid(path.Child("verifyEvery"), spec.VerifyEvery, "must be at least a minute, such as 30m or 24h"))
	}
	return pod.Error(errs, pod.Validate(spec.Pod))
}

func validateAccess(entries []v1alpha1.BucketAccess) field.ErrorList {
	var errs field.ErrorList
	for i, entry := range entries {
		path := field.NewPath("spec", "access").Index(i)
		if len(entry.Name) > 32 || len(validation.IsDNS1123Label(entry.Name)) > 0 {
			errs = append(errs, field.Invalid(path.Child("name"), entry.Name, "must be up to 32 lower-case letters, digits and hyphens"))
		}
		if duration, err := time.ParseDuration(entry.Overlap); entry.Overlap != "" && (err != nil || duration < 0) {
			errs = append(errs, field.Invalid(path.Child("overlap"), entry.Overlap, "must be a duration such as 30m, 24h or 0s"))
		}
	}
	return errs
}

// validateConnection checks the way to the bucket, which deleting it needs too.
func validateConnection(spec v1alpha1.BucketSpec) field.ErrorList {
	var errs field.ErrorList
	if _, _, ok := hostAndPort(spec.Endpoint); !ok {
		// The value is left out: it may hold credentials.
		errs = append(errs, field.Invalid(field.NewPath("spec", "endpoint"), field.OmitValueType{},
			"must have the form http(s)://host[:port], such as http://minio.storage.svc:9000, with a port up to 65535, no path and no credentials"))
	}
	secret := spec.Credentials.SecretRef
	if (secret != nil) == spec.Credentials.WorkloadIdentity || secret != nil && secret.Name == "" {
		errs = append(errs, field.Required(field.NewPath("spec", "credentials"), "set exactly one of secretRef.name and workloadIdentity: true"))
	}
	return errs
}

// hostAndPort takes an endpoint apart, and tells whether it has the right form.
func hostAndPort(endpoint string) (host, port string, ok bool) {
	u, err := url.Parse(endpoint)
	if err != nil || u.Hostname() == "" || strings.TrimSuffix(endpoint, "/") != u.Scheme+"://"+u.Host {
		return "", "", false
	}
	port, ok = map[string]string{"http": "80", "https": "443"}[u.Scheme]
	if u.Port() != "" {
		port = u.Port()
	}
	number, err := strconv.ParseUint(port, 10, 16)
	return u.Hostname(), port, ok && err == nil && number > 0
}
