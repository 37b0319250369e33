package cli

import "github.com/spf13/cobra"

// group is what one area of davit adds to the command line.
type group struct {
	commands []*cobra.Command
	workers  []*cobra.Command
}
