package restore

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/pod"
)

const signingKeyEntry = "server.secretkey"

// hasSigningKey tells whether the Argo CD signs its tokens with the backup's key, as it does if the backup is its own.
func (w *writer) hasSigningKey(ctx context.Context) (bool, error) {
	live, err := w.client.Get(ctx, argocd.Ref{Kind: argocd.Secret, Namespace: w.input.Namespace, Name: argocd.MainSecret})
	if err != nil {
		return false, kube.Error(kube.IgnoreNotFound(err), "reading Secret "+argocd.MainSecret)
	}
	key, _, _ := unstructured.NestedString(live.Object, "data", signingKeyEntry)
	return key != "" && key == w.contents.signingKey, nil
}

// keepsCredentials tells whether those of a live object stay: they may have been changed to lock someone out.
func (w *writer) keepsCredentials(ref argocd.Ref) bool {
	asked := w.input.Credentials || ref.Kind == argocd.Secret && w.contents.filter.names(ref)
	return (!w.foreign || w.record.SameArgoCD) && !asked
}

// keepCredentials puts the live ones into a merged object, and reports whether the backup has others.
func keepCredentials(ref argocd.Ref, live, merged *unstructured.Unstructured) bool {
	before := merged.DeepCopy()
	switch {
	case ref.Kind == argocd.Secret:
		// All of it, since a live password must not be sent to an address from the backup.
		keepEntries(live, merged, func(string) bool { return true })
	case ref.Kind == argocd.ConfigMap && ref.Name == argocd.MainSettings:
		keepEntries(live, merged, func(entry string) bool { return entry == "admin.enabled" || strings.HasPrefix(entry, "accounts.") })
	case ref.Kind == argocd.AppProject:
		for name, role := range rolesOf(merged) {
			setOrDelete(role, "jwtTokens", rolesOf(live)[name]["jwtTokens"])
		}
	}
	return !reflect.DeepEqual(before, merged)
}

func keepEntries(live, merged *unstructured.Unstructured, keep func(entry string) bool) {
	data, _, _ := unstructured.NestedMap(merged.Object, "data")
	maps.DeleteFunc(data, func(entry string, _ any) bool { return keep(entry) })
	present, _, _ := unstructured.NestedMap(live.Object, "data")
	maps.DeleteFunc(present, func(entry string, _ any) bool { return !keep(entry) })
	if data = pod.Merge(data, present); len(data) > 0 {
		merged.Object["data"] = data
	} else {
		delete(merged.Object, "data")
	}
}

func setOrDelete(fields map[string]any, name string, value any) {
	if fields[name] = value; value == nil {
		delete(fields, name)
	}
}

// rolesOf returns a project's roles by their names, to be changed in place.
func rolesOf(project *unstructured.Unstructured) map[string]map[string]any {
	roles := map[string]map[string]any{}
	field, _, _ := unstructured.NestedFieldNoCopy(project.Object, "spec", "roles")
	list, _ := field.([]any)
	for _, item := range list {
		if role, ok := item.(map[string]any); ok {
			roles[fmt.Sprint(role["name"])] = role
		}
	}
	return roles
}

// enableTokens gives a project the tokens of a saved one. Argo CD accepts those in the status, and copies them there from the spec only when its server starts.
func enableTokens(project, saved *unstructured.Unstructured) {
	byRole := map[string]any{}
	for name, role := range rolesOf(saved) {
		tokens, _, _ := unstructured.NestedSlice(saved.Object, "status", "jwtTokensByRole", name, "items")
		listed, _, _ := unstructured.NestedSlice(role, "jwtTokens")
		for _, token := range listed {
			if !slices.ContainsFunc(tokens, func(known any) bool { return reflect.DeepEqual(known, token) }) {
				tokens = append(tokens, token)
			}
		}
		present, _, _ := unstructured.NestedSlice(project.Object, "status", "jwtTokensByRole", name, "items")
		if len(tokens)+len(present) > 0 {
			byRole[name] = map[string]any{"items": append([]any{}, tokens...)}
		}
	}
	for name, tokens := range byRole {
		_ = unstructured.SetNestedField(project.Object, tokens, "status", "jwtTokensByRole", name) // It fails only for a status that the API server refuses.
	}
}
