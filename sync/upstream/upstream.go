// Package upstream is what davit knows of the releases of Argo CD and Argo Rollouts: the
// default images, the supported versions, and where their CRDs are. It does no I/O.
package upstream

import (
	"cmp"
	_ "embed" // for the checksums
	"strings"

	"github.com/davit-dev/davit/sync/composite"
)

// The values of the server's CRD mirror that are no mirror.
const (
	// Origin serves the files of upstream's repositories, and is the default.
	Origin = "https://raw.githubusercontent.com"
	// Off turns the downloads off.
	Off = "off"
)

// `make upstream` writes both files.
var (
	// checksums has the form that sha256sum prints. The paths are those below Origin.
	//go:embed crds.sha256
	checksums string
	// images has a program's ID and an image on each line. A program's last image is its default.
	//go:embed images.txt
	images string
)

// Program is a program that davit runs.
type Program struct {
	Name string
	// ID names the program in images.txt.
	ID string
	// Image is the default for a new resource.
	Image string
	// Former are the default images of earlier releases of davit.
	Former []string
	// Oldest is the oldest supported version.
	Oldest string
	// Repository holds the program's CRDs, if it has any.
	Repository string
	CRDs       []CRD
}

// The programs.
var (
	ArgoCD = withImages(Program{
		Name:       "Argo CD",
		ID:         "argocd",
		Oldest:     "v3.3.0",
		Repository: "argoproj/argo-cd",
		CRDs: []CRD{
			{"Application", "application-crd.yaml"},
			{"ApplicationSet", "applicationset-crd.yaml"},
			{"AppProject", "appproject-crd.yaml"},
		},
	})
	Redis    = withImages(Program{Name: "redis", ID: "redis"})
	Rollouts = withImages(Program{
		Name:       "Argo Rollouts",
		ID:         "rollouts",
		Oldest:     "v1.8.0",
		Repository: "argoproj/argo-rollouts",
		CRDs: []CRD{
			{"AnalysisRun", "analysis-run-crd.yaml"},
			{"AnalysisTemplate", "analysis-template-crd.yaml"},
			{"ClusterAnalysisTemplate", "cluster-analysis-template-crd.yaml"},
			{"Experiment", "experiment-crd.yaml"},
			{"Rollout", "rollout-crd.yaml"},
		},
	})
)

func withImages(p Program) Program {
	var all []string
	for line := range strings.Lines(images) {
		if id, image, _ := strings.Cut(strings.TrimSpace(line), " "); id == p.ID {
			all = append(all, image)
		}
	}
	p.Former, p.Image = all[:len(all)-1], all[len(all)-1]
	return p
}

// Default returns the default image of a resource, so that an upgrade of davit upgrades no program.
// It takes the images that the resource is known to run, of which the first that is not empty counts.
func (p Program) Default(running ...string) string {
	current := Version(cmp.Or(running...))
	for _, image := range p.Former {
		if Version(image) == current {
			return image
		}
	}
	return p.Image
}

// Unsupported tells whether a version is older than the oldest supported one.
func (p Program) Unsupported(tag string) bool { return p.Oldest != "" && Before(tag, p.Oldest) }

// Version returns an image's tag, or its digest if it has only that.
func Version(image string) string {
	name, digest, _ := strings.Cut(image, "@")
	_, tag, _ := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	return cmp.Or(tag, digest)
}

// ImageOf returns the image of a container in a Deployment or StatefulSet, which may be nil.
func ImageOf(workload *composite.Observed, container string) string {
	if workload == nil {
		return ""
	}
	var spec struct {
		Template struct {
			Spec struct {
				Containers []struct {
					Name  string `json:"name"`
					Image string `json:"image"`
				} `json:"containers"`
			} `json:"spec"`
		} `json:"template"`
	}
	workload.DecodeSpec(&spec)
	for _, c := range spec.Template.Spec.Containers {
		if c.Name == container {
			return c.Image
		}
	}
	return ""
}
