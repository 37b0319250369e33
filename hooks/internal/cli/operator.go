package cli

import (
	"github.com/spf13/cobra"

	"github.com/davit-dev/davit/hooks/internal/jobs/crds"
)

func operatorGroup() group {
	return group{workers: []*cobra.Command{
		workerCommand("crds", "Ensure a Namespace and CRDs", crds.Run),
	}}
}
