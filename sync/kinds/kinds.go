// Package kinds lists davit's controllers, which are in the folders below it. The
// server's routes and the CompositeControllers come from the list.
package kinds

import (
	"slices"

	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds/backup"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
	"github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/kinds/rollouts"
)

var controllers = slices.Concat(
	[]*composite.Controller{bucket.Controller(), bucket.ClassController(), bucket.BindingController()},
	rollouts.Controllers(),
	[]*composite.Controller{
		backup.ExportController(),
		backup.RestoreController(),
		bootstrap.Controller(),
		operator.Controller(),
	},
)

// All returns every controller.
func All() []*composite.Controller { return slices.Clone(controllers) }

// Find returns the controller of a kind, or nil.
func Find(kind string) *composite.Controller {
	if i := slices.IndexFunc(controllers, func(c *composite.Controller) bool { return c.Parent.Kind == kind }); i >= 0 {
		return controllers[i]
	}
	return nil
}

// Route is the path of a controller's hook: sync, finalize or customize.
func Route(c *composite.Controller, hook string) string {
	return "/hooks/" + c.Parent.Plural + "/" + hook
}

// ClusterScoped returns the plurals of the cluster-scoped kinds.
func ClusterScoped() (plurals []string) {
	for _, controller := range controllers {
		if controller.Parent.Cluster {
			plurals = append(plurals, controller.Parent.Plural)
		}
	}
	return plurals
}
