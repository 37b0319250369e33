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
	const download = "name the real CRDs in spec.crds; or let davit download them (the chart's crdMirror), then: davit run "
	rolloutsFix := "davit crds ensure rollouts"
	if len(e.parents["ClusterRolloutManager"]) > 0 {
		rolloutsFix = download + "clusterrolloutmanagers.davit.dev/cluster"
	}
	for _, program := range []struct {
		users   int
		plurals []string
		fix     string
	}{
		{
			users:   len(e.parents["RolloutManager"]) + len(e.parents["ClusterRolloutManager"]),
			plurals: []string{"rollouts", "experiments", "analysisruns", "analysistemplates", "clusteranalysistemplates"},
			fix:     rolloutsFix,
		},
		{
			users:   len(e.parents["ArgoCDBootstrap"]),
			plurals: []string{"applications", "applicationsets", "appprojects"},
			fix:     download + "argocdbootstraps.davit.dev/NAME",
		},
	} {
		if program.users == 0 {
			continue
		}
		var open []string
		for _, plural := range program.plurals {
			crd, err := kube.Get[apiextensionsv1.CustomResourceDefinition](ctx, e.client, crdsPath, plural+".argoproj.io")
			if kube.IgnoreNotFound(err) != nil {
				return "", err
			}
			if crd != nil && installcrds.OriginOf(crd) == v1alpha1.CRDPlaceholder {
				open = append(open, crd.Name)
			}
		}
		if len(open) > 0 {
			e.add(Warning, "nothing is validated, so a misspelt field is accepted: these CRDs are stand-ins with an open schema: "+some(open), program.fix)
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
		var old, oldRedis []string
		for _, r := range runners {
			name := r.Name
			if r.Namespace != "" {
				name += " in " + r.Namespace
			}
			if version := upstream.Version(r.Status.Image); kind.program.Unsupported(version) {
				old = append(old, name+" runs "+version)
			}
			if upstream.Redis.Default(r.Status.RedisImage) != upstream.Redis.Image {
				oldRedis = append(oldRedis, name+" runs "+r.Status.RedisImage)
			}
		}
		if len(old) > 0 {
			e.add(Warning, fmt.Sprintf("%s before %s is out of support: %s %s", kind.program.Name, kind.program.Oldest, kind.name, some(old)),
				fmt.Sprintf("read %s's upgrade notes, then set spec.version to %s", kind.program.Name, upstream.Version(kind.program.Image)))
		}
		if len(oldRedis) > 0 {
			e.add(Warning, "this redis is outdated: "+kind.name+" "+some(oldRedis), "set spec.redis.image to "+upstream.Redis.Image)
		}
	}
	return "", nil
}
