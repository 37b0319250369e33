package doctor

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/davit-dev/davit/hooks/internal/cli/cluster"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/composite"
)

var (
	// oldestMetacontroller is the first release with version v2 of the hooks.
	oldestMetacontroller = version.MustParseGeneric("4.15.0")
	// securedMetacontroller is the first that can send a token and trust a private authority.
	securedMetacontroller = version.MustParseGeneric("4.16.0")
	testedMetacontroller  = version.MustParseGeneric("4.17.2")
)

// slowQPS is a rate below which a few dozen resources take most of a minute.
const slowQPS = 20

const installMetacontroller = "install Metacontroller (docs/install.md)"

func (e *doctor) metacontroller(ctx context.Context) (string, error) {
	_, err := kube.Get[struct{}](ctx, e.client, "/apis", cluster.CompositeControllers.APIVersion)
	if apierrors.IsNotFound(err) {
		e.add(Error, "not installed: the cluster has no compositecontrollers.metacontroller.k8s.io", installMetacontroller)
		return "", nil
	} else if err != nil {
		return "", err
	}
	if err := e.findMetacontrollers(ctx); err != nil {
		return "", err
	}
	if len(e.metacontrollers) == 0 {
		e.add(Error, "its CRDs are installed, but no StatefulSet or Deployment runs it", installMetacontroller+"; if it runs outside the cluster, ignore this")
	}

	var found []string
	for _, w := range e.metacontrollers {
		if err := e.running(ctx, w); err != nil {
			return "", err
		}
		container := metacontrollerContainer(w)
		found = append(found, fmt.Sprintf("%s runs %s", w, container.Image))
		_, tag := programAndTag(container.Image)
		if running, err := version.ParseGeneric(tag); err != nil {
			e.add(Warning, "the image "+container.Image+" does not tell its version", fmt.Sprintf("make sure that it is v%s or later", testedMetacontroller))
		} else if running.LessThan(oldestMetacontroller) {
			e.add(Error, fmt.Sprintf("%s runs %s, which is too old", w, tag), fmt.Sprintf("upgrade it, with its CRDs, to v%s or later", testedMetacontroller))
		} else if running.LessThan(testedMetacontroller) {
			e.add(Warning, fmt.Sprintf("%s runs %s, which is older than davit is tested with", w, tag), fmt.Sprintf("upgrade it to v%s or later", testedMetacontroller))
		}
		if qps, err := strconv.ParseFloat(cmp.Or(argument(container, "client-go-qps"), "5"), 64); err == nil && qps >= 0 && qps < slowQPS {
			e.add(Warning, fmt.Sprintf("%s makes only %g requests a second, so that many resources queue for minutes", w, qps),
				"give it the arguments in manifests/metacontroller/tuned/values.yaml, --client-go-qps above all")
		}
	}
	return strings.Join(found, "; "), nil
}

// findMetacontrollers tries the labels of Metacontroller's own manifests before it reads every workload.
func (e *doctor) findMetacontrollers(ctx context.Context) error {
	for _, selector := range []string{"app.kubernetes.io/name in (metacontroller,metacontroller-helm)", ""} {
		for _, kind := range []composite.Resource{composite.StatefulSets, composite.Deployments} {
			found, err := e.workloads(ctx, kind, "", selector)
			if err != nil {
				return err
			}
			e.metacontrollers = append(e.metacontrollers, slices.DeleteFunc(found, func(w workload) bool { return metacontrollerContainer(w) == nil })...)
		}
		if len(e.metacontrollers) > 0 {
			break
		}
	}
	return nil
}

func metacontrollerContainer(w workload) *corev1.Container {
	for _, container := range w.Spec.Template.Spec.Containers {
		program, _ := programAndTag(container.Image)
		if program == "metacontroller" || len(container.Command) > 0 && path.Base(container.Command[0]) == "metacontroller" {
			return &container
		}
	}
	return nil
}

func programAndTag(image string) (program, tag string) {
	image, _, _ = strings.Cut(path.Base(image), "@")
	program, tag, _ = strings.Cut(image, ":")
	return program, tag
}

// argument returns the last value of a flag in any of the forms that Go's flag package takes.
func argument(container *corev1.Container, flag string) (value string) {
	args := slices.Concat(container.Command, container.Args)
	for i, arg := range args {
		name, given, joined := strings.Cut(arg, "=")
		switch {
		case name != "-"+flag && name != "--"+flag:
		case joined:
			value = given
		case i+1 < len(args):
			value = args[i+1]
		}
	}
	return value
}
