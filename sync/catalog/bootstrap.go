package catalog

import (
	"github.com/davit-dev/davit/sync/bootstrap"
	"github.com/davit-dev/davit/sync/composite"
)

func bootstrapControllers() []*composite.Controller {
	return []*composite.Controller{bootstrap.Controller()}
}
