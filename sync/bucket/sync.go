package bucket

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
)

// Controller serves Bucket.
func Controller() *composite.Controller {
	return composite.New(composite.Definition[*v1alpha1.Bucket]{
		Parent:   composite.Namespaced("Bucket", "buckets"),
		Children: []composite.Resource{composite.Jobs},
		Status:   func(b *v1alpha1.Bucket) composite.Status { return &b.Status },
		Sync:     sync,
		// The bucket stays, so there is nothing to wait for.
		Finalize: func(*composite.Request, *v1alpha1.Bucket) composite.Plan { return composite.Plan{} },
	})
}

func sync(r *composite.Request, b *v1alpha1.Bucket) composite.Plan {
	if err := pod.Error(validate(b.Spec), pod.Validate(b.Spec.Pod)); err != nil {
		return composite.Invalid(err)
	}
	b.Status.BucketName = bucketName(b)
	return composite.Plan{
		Stages: []composite.Stage{ensure(r, b).Stage(r, &b.Status.Run)},
		Ready:  fmt.Sprintf("Bucket %s exists at %s.", bucketName(b), endpoint(b)),
	}
}

func validate(spec v1alpha1.BucketSpec) field.ErrorList {
	var errs field.ErrorList
	u, err := url.Parse(spec.Endpoint)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || strings.TrimSuffix(spec.Endpoint, "/") != u.Scheme+"://"+u.Host {
		// The value is left out: it may hold credentials.
		errs = append(errs, field.Invalid(field.NewPath("spec", "endpoint"), field.OmitValueType{},
			"must have the form http(s)://host[:port], such as http://minio.storage.svc:9000, with no path and no credentials"))
	}
	if spec.Credentials.SecretRef.Name == "" {
		errs = append(errs, field.Required(field.NewPath("spec", "credentials", "secretRef", "name"), "name the Secret with the access key and the secret key"))
	}
	return errs
}

func bucketName(b *v1alpha1.Bucket) string { return cmp.Or(b.Spec.BucketName, b.Name) }

func endpoint(b *v1alpha1.Bucket) string { return strings.TrimSuffix(b.Spec.Endpoint, "/") }
