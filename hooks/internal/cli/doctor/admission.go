package doctor

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/manifest"
	"github.com/davit-dev/davit/manifests"
	"github.com/davit-dev/davit/sync/guard"
)

const policyKind = "ValidatingAdmissionPolicy"

// rule is a policy or its binding.
type rule struct {
	Spec struct {
		PolicyName        string
		ValidationActions []string
		Validations       []struct{ Expression string }
		MatchConstraints  struct {
			ResourceRules []struct{ APIGroups, Resources, Operations []string }
		}
	}
}

func (e *doctor) admission(ctx context.Context) (string, error) {
	docs, err := manifest.Read("-", bytes.NewReader(manifests.Admission))
	if err != nil {
		return "", err
	}
	docs = slices.DeleteFunc(docs, func(doc manifest.Document) bool { return doc.Name == guard.Name })
	const risk = ", so whoever may write davit's kinds can gain rights, or take over other people's objects: "
	var missing, lax, different []string
	for _, doc := range docs {
		plural := guard.Bindings.Plural
		if doc.Kind == policyKind {
			plural = guard.Policies.Plural
		}
		var want rule
		if err := json.Unmarshal(doc.JSON, &want); err != nil {
			return "", err
		}
		live, err := kube.Get[rule](ctx, e.client, "/apis", doc.APIVersion, plural, doc.Name)
		switch {
		case apierrors.IsNotFound(err):
			missing = append(missing, doc.Kind+" "+doc.Name)
		case err != nil:
			return "", err
		case doc.Kind != policyKind && (live.Spec.PolicyName != want.Spec.PolicyName || !slices.Contains(live.Spec.ValidationActions, "Deny")):
			lax = append(lax, doc.Name)
		case !slices.Equal(live.Spec.Validations, want.Spec.Validations), !reflect.DeepEqual(live.Spec.MatchConstraints, want.Spec.MatchConstraints):
			different = append(different, doc.Name)
		}
	}
	if len(missing) > 0 {
		e.add(Error, "missing"+risk+some(missing), reinstall)
	}
	if len(lax) > 0 {
		e.add(Error, "these bindings deny nothing"+risk+some(lax), reinstall)
	}
	if len(different) > 0 {
		e.add(Warning, "these policies are not those of this CLI: "+some(different), "use the CLI of the installed release, or "+reinstall)
	}
	return fmt.Sprintf("%d policies are bound", len(docs)/2), nil
}
