package cli

import (
	"github.com/spf13/cobra"

	"github.com/davit-dev/davit/hooks/internal/jobs/crds"
	"github.com/davit-dev/davit/hooks/internal/jobs/uninstall"
)

func operatorGroup() group {
	return group{workers: []*cobra.Command{
		workerCommand("crds", "Ensure a Namespace and CRDs", crds.Run),
		workerCommand("uninstall", "Do one step of the removal of an operator", uninstall.Run),
	}}
}
