package catalog

import (
	"github.com/davit-dev/davit/sync/backup"
	"github.com/davit-dev/davit/sync/composite"
)

func backupControllers() []*composite.Controller {
	return []*composite.Controller{backup.ExportController(), backup.RestoreController()}
}
