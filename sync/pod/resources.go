package pod

import (
	"fmt"
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Requests is a default of CPU and memory requests, with no limits.
func Requests(cpu, memory string) corev1.ResourceRequirements {
	return corev1.ResourceRequirements{Requests: corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory),
	}}
}

// overlayResources merges one resource at a time. An earlier value gives way where
// it would put a request above its limit, which the API server refuses.
func overlayResources(earlier corev1.ResourceRequirements, later *corev1.ResourceRequirements) corev1.ResourceRequirements {
	if later == nil {
		return earlier
	}
	merged := corev1.ResourceRequirements{Requests: Merge(earlier.Requests, later.Requests), Limits: Merge(earlier.Limits, later.Limits)}
	for name, limit := range merged.Limits {
		if request := merged.Requests[name]; request.Cmp(limit) > 0 {
			if _, requested := later.Requests[name]; requested {
				merged.Limits[name] = request
			} else {
				merged.Requests[name] = limit
			}
		}
	}
	return merged
}

// resources lays the settings and the spec over a container's defaults.
func (s *Settings) resources(spec Spec, defaults corev1.ResourceRequirements) corev1.ResourceRequirements {
	defaults = overlayResources(Requests("10m", "32Mi"), &defaults)
	if !spec.Worker {
		return overlayResources(overlayResources(defaults, spec.Overrides.Resources), spec.Resources)
	}
	resources := overlayResources(overlayResources(defaults, s.WorkerResources), spec.Overrides.Resources)
	// A pod with no limits is refused by a quota on limits, and by a LimitRange whose default is below its request.
	// A default request fits a usual input, and eight times that fits the largest.
	resources.Limits = Merge(corev1.ResourceList{
		corev1.ResourceCPU:    larger(resource.MustParse("1"), times(resources.Requests.Cpu(), 2)),
		corev1.ResourceMemory: larger(times(defaults.Requests.Memory(), 8), times(resources.Requests.Memory(), 2)),
	}, resources.Limits)
	return resources
}

// memoryLimit has a worker collect its garbage before the kernel kills it.
func memoryLimit(resources corev1.ResourceRequirements) corev1.EnvVar {
	const share = 0.8
	return Literal("GOMEMLIMIT", fmt.Sprintf("%.0fMiB", min(resources.Limits.Memory().AsApproximateFloat64()/(1<<20)*share, math.MaxInt32)))
}

func times(quantity *resource.Quantity, factor int64) resource.Quantity {
	product := quantity.DeepCopy()
	product.Mul(factor)
	return product
}

func larger(a, b resource.Quantity) resource.Quantity {
	if a.Cmp(b) > 0 {
		return a
	}
	return b
}
