package pod

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// Image picks an image from a spec's two fields and a fallback. A version, which
// is a tag or a digest, replaces whatever tag and digest the image has. An image
// with none of either takes the fallback's tag, never "latest".
func Image(image v1alpha1.Image, version v1alpha1.ImageVersion, fallback string) string {
	name, pin := splitImage(cmp.Or(string(image), fallback))
	switch v := string(version); {
	case strings.HasPrefix(v, "@"):
		pin = v
	case strings.Contains(v, ":") && !strings.Contains(v, "@"):
		pin = "@" + v
	case v != "":
		pin = ":" + v
	case pin == "":
		_, pin = splitImage(fallback)
	}
	return name + pin
}

// splitImage cuts an image before its tag or digest. A colon before the last
// slash belongs to the registry's port.
func splitImage(image string) (name, pin string) {
	name, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(name, ":"); colon > strings.LastIndex(name, "/") {
		name = name[:colon]
	}
	return name, image[len(name):]
}

// Mirrored returns one of davit's default images as the registry mirror serves it.
// Images that the user names are never changed.
func (s *Settings) Mirrored(image string) string {
	if s.RegistryMirror == "" {
		return image
	}
	switch host, path, found := strings.Cut(image, "/"); {
	case !found:
		image = "library/" + image
	case strings.ContainsAny(host, ".:") || host == "localhost":
		image = path
	}
	return strings.TrimSuffix(s.RegistryMirror, "/") + "/" + image
}

// Worker returns the image and pull policy of a worker: davit's own, unless the spec names others.
func (s *Settings) Worker(image v1alpha1.Image, version v1alpha1.ImageVersion, policy v1alpha1.PullPolicy) (string, corev1.PullPolicy) {
	return Image(image, version, s.WorkerImage), cmp.Or(corev1.PullPolicy(policy), s.WorkerPullPolicy)
}
