package doctor

import (
	"context"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/kinds"
	"github.com/davit-dev/davit/sync/upstream"
)

// standIns reads the CRDs themselves, since Git or a person may have replaced them after davit's last run.
func (e *doctor) standIns(ctx context.Context) (string, error) {
	for _, program := range []struct {
		upstream.Program
		users int
		fix   string
	}{
		{upstream.Rollouts, len(e.parents["RolloutManager"]) + len(e.parents["ClusterRolloutManager"]), "davit crds ensure rollouts"},
		{upstream.ArgoCD, len(e.parents["ArgoCDBootstrap"]), "follow the bootstrap's status or, after a hand-over, apply Argo CD's own CRDs"},
	} {
		if program.users == 0 {
			continue
		}
		var open []string
		for _, wanted := range program.CRDs {
			crd, err := kube.Get[apiextensionsv1.CustomResourceDefinition](ctx, e.client, crdsPath, wanted.Name())
			if kube.IgnoreNotFound(err) != nil {
				return "", err
			}
			if crd != nil && installcrds.OriginOf(crd) == v1alpha1.CRDPlaceholder {
				open = append(open, crd.Name)
			}
		}
		if len(open) > 0 {
			e.add(Error, "these CRDs are stand-ins of an earlier release, which accept a misspelt field: "+some(open), program.fix)
		}
	}
	return "", nil
}

// runner is what the kinds that run a program say of it.
type runner struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		Image      string `json:"image"`
		RedisImage string `json:"redisImage"`
	} `json:"status"`
}

func (e *doctor) versions(ctx context.Context) (string, error) {
	for _, kind := range []struct {
		name    string
		program upstream.Program
	}{{"ArgoCDBootstrap", upstream.ArgoCD}, {"ClusterRolloutManager", upstream.Rollouts}, {"RolloutManager", upstream.Rollouts}} {
		if len(e.parents[kind.name]) == 0 {
			continue
		}
		resource := kinds.Find(kind.name).Parent
		runners, err := kube.List[runner](ctx, e.client, resource, e.namespace, metav1.ListOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return "", err
		}
		var old, behind, unknown, oldRedis []string
		for _, r := range runners {
			name := r.Name
			if r.Namespace != "" {
				name += " in " + r.Namespace
			}
			version := upstream.Version(r.Status.Image)
			switch patch := kind.program.NewestPatch(version); {
			case version == "":
			case kind.program.Unsupported(version):
				old = append(old, name+" runs "+version)
			case upstream.Before(version, patch):
				behind = append(behind, name+" runs "+version+" and not "+patch)
			default:
				unknown = append(unknown, name+" runs "+version)
			}
			if upstream.Redis.Default(r.Status.RedisImage) != upstream.Redis.Image {
				oldRedis = append(oldRedis, name+" runs "+r.Status.RedisImage)
			}
		}
		releases := "https://github.com/" + kind.program.Repository + "/releases"
		if len(old) > 0 {
			e.add(Warning, fmt.Sprintf("%s before %s is out of support: %s %s", kind.program.Name, kind.program.Oldest, kind.name, some(old)),
				"read the upgrade notes, then set spec.version to a current release from "+releases)
		}
		if len(behind) > 0 {
			e.add(Warning, fmt.Sprintf("%s has a newer patch: %s %s", kind.program.Name, kind.name, some(behind)),
				"set spec.version to the newest patch from "+releases)
		}
		if len(unknown) > 0 {
			e.add(Skipped, fmt.Sprintf("davit does not know of releases that are newer than itself: %s %s", kind.name, some(unknown)),
				"look for a newer patch at "+releases)
		}
		if len(oldRedis) > 0 {
			e.add(Warning, "this redis is outdated: "+kind.name+" "+some(oldRedis), "set spec.redis.image to "+upstream.Redis.Image)
		}
	}
	return "", nil
}
