package catalog

import "github.com/davit-dev/davit/sync/composite"

func operatorControllers() []*composite.Controller { return nil }
