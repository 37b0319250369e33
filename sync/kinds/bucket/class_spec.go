package bucket

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

// maxClassTags leaves room for all of davit's own tags.
const maxClassTags = 45

// serverOf is the part of a Bucket's spec that the class alone decides.
func serverOf(class v1alpha1.BucketClassSpec) v1alpha1.BucketSpec {
	return v1alpha1.BucketSpec{
		Endpoint:            class.Endpoint,
		Credentials:         class.Credentials,
		Region:              class.Region,
		CABundle:            class.CABundle,
		Addressing:          class.Addressing,
		AllowUnconfinedKeys: class.AllowUnconfinedKeys,
		Image:               class.Image,
		ImagePullPolicy:     class.ImagePullPolicy,
		Pod:                 class.Pod,
	}
}

// complete gives a team's spec the class's server and defaults. It takes only the listed fields from the team.
func complete(class v1alpha1.BucketClassSpec, team v1alpha1.BucketSpec) v1alpha1.BucketSpec {
	spec, defaults := serverOf(class), class.Defaults
	spec.Access = team.Access
	spec.VerifyEvery = cmp.Or(team.VerifyEvery, defaults.VerifyEvery)
	spec.BucketSettings = v1alpha1.BucketSettings{
		Versioning:      cmp.Or(team.Versioning, defaults.Versioning),
		ObjectLock:      cmp.Or(team.ObjectLock, defaults.ObjectLock),
		Lifecycle:       orDefault(team.Lifecycle, defaults.Lifecycle),
		AnonymousAccess: team.AnonymousAccess,
		Policy:          team.Policy,
		Tags:            team.Tags,
		Quota:           cmp.Or(team.Quota, defaults.Quota),
		Encryption:      cmp.Or(team.Encryption, defaults.Encryption),
		CORS:            orDefault(team.CORS, defaults.CORS),
	}
	if team.Policy == nil {
		spec.AnonymousAccess = cmp.Or(team.AnonymousAccess, defaults.AnonymousAccess)
	}
	if team.Tags == nil {
		spec.Tags = defaults.Tags
	}
	if spec.Quota == nil && class.Limits.Quota != "" {
		spec.Quota = &class.Limits.Quota
	}
	return spec
}

// orDefault keeps an empty list, which clears the setting.
func orDefault[T any](own, fallback []T) []T {
	if own == nil {
		return fallback
	}
	return own
}

// accept returns the spec of a Bucket's binding, or says why the class refuses it.
func accept(class v1alpha1.BucketClassSpec, c claim) (v1alpha1.BucketSpec, error) {
	var team v1alpha1.BucketSpec
	if c.tooLarge() {
		return team, fmt.Errorf("it is larger than %d KiB; shorten its policy or its rules", maxClaimSize>>10)
	}
	if err := json.Unmarshal(c.Spec, &team); err != nil {
		return team, err
	}
	spec := complete(class, team)
	switch {
	case team.AnonymousAccess == v1alpha1.AnonymousDownload && !class.Allow.AnonymousAccess:
		return spec, errors.New("the class does not allow public buckets; remove spec.anonymousAccess")
	case team.Policy != nil && *team.Policy != "" && !class.Allow.Policy:
		return spec, errors.New("the class does not allow policies; remove spec.policy")
	case len(spec.Tags) > maxClassTags:
		return spec, fmt.Errorf("spec.tags may have %d entries, since davit needs the others to find the bucket again", maxClassTags)
	case exceeds(spec.Quota, class.Limits.Quota):
		return spec, fmt.Errorf("spec.quota must be above 0, and at most %s", class.Limits.Quota)
	case spec.ObjectLock != nil && (spec.Versioning == nil || !*spec.Versioning):
		return spec, errors.New("the class gives each bucket an objectLock, which needs versioning; remove spec.versioning")
	}
	return spec, validate(spec)
}

// exceeds takes a quota of nothing for what it means, which is no limit at all.
func exceeds(quota *string, limit string) bool {
	if quota == nil || limit == "" {
		return false
	}
	size, sizeErr := resource.ParseQuantity(*quota)
	most, mostErr := resource.ParseQuantity(limit)
	return sizeErr != nil || mostErr != nil || size.IsZero() || size.Cmp(most) > 0
}

func validateClass(class v1alpha1.BucketClassSpec) error {
	if _, err := metav1.LabelSelectorAsSelector(&class.NamespaceSelector); err != nil {
		return fmt.Errorf("spec.namespaceSelector: %w", err)
	}
	spec := complete(class, v1alpha1.BucketSpec{})
	if exceeds(spec.Quota, class.Limits.Quota) {
		return errors.New("spec.limits.quota must be above 0, and spec.defaults.quota above 0 and no larger than that")
	}
	return validate(spec)
}

// uniqueBucketName shows the cluster, the namespace and the Bucket. Its hash keeps shop-a/b apart from shop/a-b.
func uniqueBucketName(cluster, namespace, name string) string {
	const maxLength = 63
	parts := []string{cluster, namespace, strings.ReplaceAll(name, ".", "-"), composite.Hash(cluster, namespace, name)}
	for len(strings.Join(parts, "-")) > maxLength {
		longest := slices.Index(parts, slices.MaxFunc(parts, func(a, b string) int { return len(a) - len(b) }))
		parts[longest] = parts[longest][:len(parts[longest])-1]
	}
	return strings.Join(parts, "-")
}

func binding(class *v1alpha1.BucketClass, cluster, tenant string, c claim, spec v1alpha1.BucketSpec, idle bool) composite.Object {
	meta := c.Metadata
	spec.BucketName = uniqueBucketName(cluster, meta.Namespace, meta.Name)
	typed := v1alpha1.BucketBinding{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.APIVersion, Kind: composite.BucketBindings.Kind},
		ObjectMeta: composite.Meta("", c.bindingName()),
		Spec: v1alpha1.BucketBindingSpec{
			ClassName:   class.Name,
			ClusterName: cluster,
			Claim: v1alpha1.BucketClaim{
				Namespace:  meta.Namespace,
				ObjectRef:  v1alpha1.ObjectRef{Name: meta.Name},
				UID:        string(meta.UID),
				Generation: meta.Generation,
			},
			Bucket: spec,
			Idle:   idle,
		},
	}
	for key, value := range map[string]string{
		v1alpha1.RunAnnotation:      meta.Annotations.Run,
		v1alpha1.LossSeenAnnotation: meta.Annotations.LossSeen,
		tenantAnnotation:            tenant,
	} {
		if value != "" {
			metav1.SetMetaDataAnnotation(&typed.ObjectMeta, key, value)
		}
	}
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(mustMarshal(typed)); err != nil {
		panic(fmt.Sprintf("reading a binding that was just written: %v", err))
	}
	return object
}
