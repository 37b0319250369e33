package catalog

import (
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/operator"
)

func operatorControllers() []*composite.Controller {
	return []*composite.Controller{operator.Controller()}
}
