package bootstrap

import (
	"cmp"

	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/upstream"
)

// images believes status before the workloads, so that a hand edit of one is put back.
func (b *bootstrap) images() (argoCD, redisImage string) {
	liveRedis := upstream.ImageOf(b.Child(composite.Deployments, b.spec.Namespace, string(redis)), "redis")
	argoCD = b.Settings.Mirrored(upstream.ArgoCD.Default(b.status.Image, b.liveImage()))
	redisImage = b.Settings.Mirrored(upstream.Redis.Default(b.status.RedisImage, liveRedis))
	return pod.Image(b.spec.Image, b.spec.Version, argoCD), pod.Image(b.spec.Redis.Image, "", redisImage)
}

// liveImage is the image of the Argo CD that davit runs, or "".
func (b *bootstrap) liveImage() string {
	of := func(resource composite.Resource, c component) string {
		if b.given[part{resource, b.spec.Namespace, string(c)}] {
			return ""
		}
		workload := b.Child(resource, b.spec.Namespace, string(c))
		return cmp.Or(upstream.ImageOf(workload, string(c)), upstream.ImageOf(workload, c.role()))
	}
	return cmp.Or(of(composite.StatefulSets, controller),
		of(composite.Deployments, repoServer), of(composite.Deployments, server), of(composite.Deployments, setController))
}
