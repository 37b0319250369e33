package catalog

import "github.com/davit-dev/davit/sync/composite"

func backupControllers() []*composite.Controller { return nil }
