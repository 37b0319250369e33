package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// restoreFlags are the fields of an ArgoCDRestore, as flags.
type restoreFlags struct {
	spec             v1alpha1.ArgoCDRestoreSpec
	storage          v1alpha1.BackupStorage
	caConfigMap      string
	include, exclude []string
}

func bindRestore(cmd *cobra.Command) *restoreFlags {
	r, flags := &restoreFlags{}, cmd.Flags()
	flags.StringVar(&r.spec.Backup, "backup", "", "the backup's `name`; by default the latest")
	flags.StringArrayVar(&r.include, "include", nil, "restore only this `filter`: KIND, KIND/NAME, KIND/NAMESPACE/NAME or KIND:SELECTOR")
	flags.StringArrayVar(&r.exclude, "exclude", nil, "leave alone what this `filter` picks")
	flags.StringToStringVar(&r.spec.NamespaceMapping, "namespace-mapping", nil, "where other namespaces go, as FROM=TO")
	flags.BoolVar(&r.spec.Drill, "drill", false, "make a copy that reaches no cluster and has no credentials")
	flags.BoolVar(&r.spec.Prune, "prune", false, "delete what the backup does not hold; needs --backup")
	flags.BoolVar(&r.spec.SuspendSync, "suspend-sync", false, "restore with automated sync off")
	flags.BoolVar(&r.spec.RestoreCredentials, "restore-credentials", false, "also put back passwords and tokens that were changed since")
	flags.StringVar(&r.spec.Pod.ServiceAccountName, "service-account", "", "the ServiceAccount of the Job, as a workload identity needs it")

	flags.StringVar(&r.storage.SecretName, "secret", "", "for a location: the `Secret` with the key and the credentials")
	flags.StringVar(&r.storage.Endpoint, "endpoint", "", "for a location: the server's `URL`, if it is not the cloud's own")
	flags.StringVar(&r.storage.Region, "region", "", "for a location: the S3 region")
	flags.StringVar(&r.storage.AzureCloud, "azure-cloud", "", "for a location: AzurePublic, AzureChina or AzureUSGovernment")
	flags.StringVar(&r.caConfigMap, "ca-configmap", "", "for a location: a `ConfigMap` whose entry ca.crt has authorities to trust")
	flags.BoolVar(&r.storage.WorkloadIdentity, "workload-identity", false, "for a location: sign in with the cloud identity of --service-account")
	return r
}

// specFor takes an export's name, or a location.
func (r *restoreFlags) specFor(source string) (spec v1alpha1.ArgoCDRestoreSpec, err error) {
	spec, at := r.spec, r.storage
	if r.caConfigMap != "" {
		at.CABundle = &v1alpha1.CABundle{ConfigMapRef: &v1alpha1.ObjectRef{Name: r.caConfigMap}}
	}
	scheme, rest, isLocation := strings.Cut(source, "://")
	place, prefix, _ := strings.Cut(rest, "/")
	switch {
	case !isLocation && at != (v1alpha1.BackupStorage{}):
		return spec, errors.New("an export brings its own storage: leave out the flags that are for a location")
	case !isLocation:
		spec.From.ExportName = source[strings.LastIndex(source, "/")+1:]
	case at.SecretName == "":
		return spec, errors.New("give --secret: the Secret in the restore's namespace that has backup.key and the storage's credentials")
	case scheme == "pvc":
		at.ClaimName, at.Prefix, spec.From.Storage = place, prefix, &at
	case backupSchemes[scheme] != "":
		at.Backend, at.Bucket, at.Prefix, spec.From.Storage = string(backupSchemes[scheme]), place, prefix, &at
	default:
		return spec, fmt.Errorf("%s is not s3://BUCKET/PATH, azure://CONTAINER/PATH, gs://BUCKET/PATH or pvc://CLAIM/PATH", source)
	}
	if spec.Include, err = parseFilters("--include", r.include); err == nil {
		spec.Exclude, err = parseFilters("--exclude", r.exclude)
	}
	return spec, err
}

func parseFilters(flag string, texts []string) (filters []v1alpha1.ObjectFilter, err error) {
	for _, text := range texts {
		var filter v1alpha1.ObjectFilter
		object, selector, selects := strings.Cut(text, ":")
		if selects {
			if filter.Selector, err = metav1.ParseToLabelSelector(selector); err != nil {
				return nil, fmt.Errorf("%s %s: %w", flag, text, err)
			}
		}
		parts := strings.Split(object, "/")
		for _, kind := range argocd.Kinds {
			if strings.EqualFold(parts[0], kind.Name) || parts[0] == kind.Resource {
				filter.Kind = kind.Name
			}
		}
		switch {
		case filter.Kind == "" || len(parts) > 3:
			return nil, fmt.Errorf("%s %s is not KIND, KIND/NAME, KIND/NAMESPACE/NAME or KIND:SELECTOR, for a ConfigMap, Secret, AppProject, Application or ApplicationSet", flag, text)
		case len(parts) == 3:
			filter.Namespaces, filter.Names = parts[1:2], parts[2:]
		case len(parts) == 2:
			filter.Names = parts[1:]
		}
		filters = append(filters, filter)
	}
	return filters, nil
}
