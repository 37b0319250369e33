package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/cli/cluster"
	"github.com/davit-dev/davit/hooks/internal/cli/status"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds"
)

// completionTimeout keeps a cluster that does not answer from freezing the shell.
const completionTimeout = 3 * time.Second

// bindCluster gives a command kubectl's flags, with their completions.
func bindCluster(cmd *cobra.Command) *kube.Flags {
	flags := kube.BindFlags(cmd.Flags())
	// These fail only for an unknown flag.
	_ = cmd.RegisterFlagCompletionFunc("context", func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return startingWith(typed, "", flags.Contexts()), cobra.ShellCompDirectiveNoFileComp
	})
	_ = cmd.RegisterFlagCompletionFunc("namespace", func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return startingWith(typed, "", objectNames(cmd.Context(), flags, composite.Namespaces)), cobra.ShellCompDirectiveNoFileComp
	})
	return flags
}

func completeResources(flags *kube.Flags) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		kind, _, named := strings.Cut(typed, "/")
		prefix := kind + "/"
		switch {
		case len(args) == 0 && !named:
			var plurals []string
			for _, kind := range kinds.All() {
				plurals = append(plurals, kind.Parent.Plural+"."+v1alpha1.Group+"/")
			}
			return startingWith(typed, "", plurals), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
		case len(args) > 0:
			kind, prefix = strings.Join(args, "/"), ""
		}
		query, err := status.ParseQuery([]string{kind})
		if err != nil || query.Name != "" {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return startingWith(typed, prefix, objectNames(cmd.Context(), flags, query.Kind.Parent)), cobra.ShellCompDirectiveNoFileComp
	}
}

// objectNames gives no names where it cannot ask: a completion has no way to tell of an error.
func objectNames(ctx context.Context, flags *kube.Flags, kind composite.Resource) []string {
	client, namespace, err := flags.Connect()
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	objects, _ := kube.List[cluster.Object](ctx, client, kind, namespace, metav1.ListOptions{})
	var names []string
	for _, object := range objects {
		names = append(names, object.Name)
	}
	return names
}

func startingWith(typed, prefix string, words []string) []string {
	var found []string
	for _, word := range slices.Sorted(slices.Values(words)) {
		if strings.HasPrefix(prefix+word, typed) {
			found = append(found, prefix+word)
		}
	}
	return found
}
