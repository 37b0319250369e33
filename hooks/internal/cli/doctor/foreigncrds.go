package doctor

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds"
)

// crdUser is what the kinds that install CRDs have in common.
type crdUser struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`
	Spec              v1alpha1.OperatorRelease
	Status            struct{ CRDs []v1alpha1.CRDStatus }
}

// foreignCRDs warns of programs that run on other CRDs than their sources hold.
func (e *doctor) foreignCRDs(ctx context.Context) (string, error) {
	if e.namespace != "" {
		return "", nil
	}
	for _, plural := range kinds.ClusterScoped() {
		users, err := kube.List[crdUser](ctx, e.client, composite.ClusterScoped("", plural), "", metav1.ListOptions{})
		if kube.IgnoreNotFound(err) != nil {
			return "", err
		}
		for _, user := range users {
			names, ref := crds.Differing(user.Status.CRDs), plural+"."+v1alpha1.Group+"/"+user.Name
			if len(names) == 0 {
				continue
			}
			adopt := installcrds.AdoptCommand(names) + " && davit run " + ref
			if user.Spec.IsRelease() {
				adopt = fmt.Sprintf(`kubectl patch %s --type=merge -p '{"spec":{"adopt":true}}'`, ref)
			}
			e.add(Warning, fmt.Sprintf("%s runs on CRDs that someone else installed, and that differ from its source: %s", ref, strings.Join(names, ", ")),
				"upgrade them where they came from, or adopt them: "+adopt)
		}
	}
	return "", nil
}
