//go:build cluster

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/hooks/internal/fielddiff"
	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/kinds/operator"
)

const lampCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: lamps.kubectl.example.com},
 spec: {group: kubectl.example.com, scope: Namespaced, names: {kind: Lamp, plural: lamps}, versions: [{name: v1, served: true, storage: true,
 schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {
   size: {type: integer, default: 1}, timer: {type: object, properties: {repeat: {type: boolean}, at: {type: string}}},
   free: {type: object, x-kubernetes-preserve-unknown-fields: true},
   bulbs: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name],
     items: {type: object, required: [name], properties: {name: {type: string}, watts: {type: integer}}}}}}}}}}]}}`

// releaseShapes are the objects of a generated release. Each <a|b|c> is a choice, and a document with no text is absent.
var releaseShapes = []string{
	`<|{apiVersion: v1, kind: ServiceAccount, metadata: {name: op}, <|automountServiceAccountToken: false,|imagePullSecrets: [{name: a}, {name: b}],>}>`,
	`<|{apiVersion: v1, kind: ConfigMap, metadata: {name: op, <|labels: {a: b},|labels: {a: c, d: null},|annotations: null,>},
	  <|data: {},|data: {a: "1"},|data: {a: "2", b: ""},|data: {b: x, c: null},>}>`,
	`{apiVersion: v1, kind: List, metadata: {name: extras}, items: [<|{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}}>]}`,
	`<|{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: op},
	  <|rules: [],|rules: [{apiGroups: [""], resources: [pods], verbs: [<get|get, list>]}],>}>`,
	`{apiVersion: v1, kind: Service, metadata: {name: op}, spec: {<|type: NodePort,|type: NodePort, externalTrafficPolicy: Local,|type: ClusterIP,>
	  <|sessionAffinity: ClientIP,|sessionAffinity: None,> <|selector: {a: b},|selector: {a: b, c: d},>
	  ports: [{name: web, port: <80|8080>, <|targetPort: http,>}, <|{name: dns, port: 53, protocol: UDP},|{name: metrics, port: 9090},>]}}`,
	`{apiVersion: apps/v1, kind: Deployment, metadata: {name: op}, spec: {replicas: 0, <|minReadySeconds: 3,|revisionHistoryLimit: null,>
	  <|strategy: {},|strategy: {type: Recreate},|strategy: {type: Recreate, rollingUpdate: null},|strategy: {rollingUpdate: {maxSurge: 2}},>
	  selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}, <|creationTimestamp: null,|annotations: {x: "1"},>}, spec: {POD}}}}`,
	`<|{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: op}, spec: {replicas: 0, serviceName: <op|op|op|op|op|other>,
	  <|updateStrategy: {type: OnDelete},|updateStrategy: {type: RollingUpdate},|updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}},>
	  selector: {matchLabels: {a: c}}, template: {metadata: {labels: {a: c}}, spec: {POD}}}}>`,
	`<|{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: op}, spec: {selector: <{}|{matchLabels: {a: b}}>, <minAvailable|maxUnavailable>: 1}}>`,
	`<|{apiVersion: kubectl.example.com/v1, kind: Lamp, metadata: {name: op}, spec: {<|size: 2,|size: null,>
	  <|timer: {},|timer: {repeat: true},|timer: {at: noon},> <|free: {},|free: {a: {}},|free: {a: {b: c}},>
	  <|bulbs: [],|bulbs: [{name: a, watts: 5}],|bulbs: [{name: b}, {name: a}],>}}>`,
}

const podShape = `<|serviceAccountName: op,|serviceAccountName: other,|serviceAccount: op,> <|nodeSelector: {zone: a},|nodeSelector: {zone: null},>
	<|tolerations: [],|tolerations: [{key: a, operator: Exists}],> <|securityContext: {},|securityContext: {runAsUser: 1},>
	<|volumes: [{name: v, emptyDir: {}}],|volumes: [{name: v, emptyDir: {sizeLimit: 1Mi}}],|volumes: [{name: v, configMap: {name: op}}],>
	<|hostAliases: [{ip: 192.0.2.1, hostnames: [a]}],|hostAliases: [{ip: 192.0.2.1, hostnames: [a]}, {ip: 192.0.2.1, hostnames: [b]}],>
	containers: [{name: main, image: "op:<1|2>", <|args: [a],|args: [a, b],> <|securityContext: {},|securityContext: {runAsUser: 2},>
	  <|resources: {},|resources: {limits: {memory: null}},|resources: {limits: {memory: 1Gi}, requests: {cpu: "0.5"}},>
	  <|env: [],|env: [{name: A, value: a}],|env: [{name: B, value: b}, {name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}],|
	    env: [{name: A, value: a}, {name: B, value: $(A)}, {name: A, value: b}],>
	  <|ports: [{containerPort: 80, name: http}],|ports: [{containerPort: 81, name: http}],|
	    ports: [{containerPort: 80, name: http}, {containerPort: 80, name: metrics}],>
	  <|livenessProbe: {httpGet: {port: 80}},|livenessProbe: {tcpSocket: {port: 80}, periodSeconds: 5},>},
	  <|{name: proxy, image: "proxy:1"},>]`

// choose makes the choices of a shape, the innermost first.
func choose(shape string, random *rand.Rand) string {
	text := strings.ReplaceAll(shape, "POD", podShape)
	for strings.Contains(text, "<") {
		end := strings.Index(text, ">")
		start := strings.LastIndex(text[:end], "<")
		choices := strings.Split(text[start+1:end], "|")
		text = text[:start] + choices[random.IntN(len(choices))] + text[end+1:]
	}
	return strings.Join(strings.Fields(text), " ")
}

func generateRelease(random *rand.Rand) (documents []string) {
	for _, shape := range releaseShapes {
		documents = append(documents, choose(shape, random))
	}
	return documents
}

func (r *releaseRun) kubectlApply(documents ...string) error {
	_, err := kubetest.Try(r.text("", "{apiVersion: v1, kind: Namespace, metadata: {name: NAME}}", strings.Join(documents, "\n---\n")),
		"apply", "-n", r.name, "-f", "-")
	return err
}

// objects returns what the namespace holds, without what differs between any two installs.
func (r *releaseRun) objects() map[string]map[string]any {
	var list unstructured.UnstructuredList
	const kinds = "serviceaccounts,configmaps,roles,services,deployments,statefulsets,poddisruptionbudgets,lamps.kubectl.example.com"
	require.NoError(r, json.Unmarshal([]byte(r.kubectl("get", kinds, "-o", "json")), &list))
	objects := map[string]map[string]any{}
	for _, item := range list.Items {
		name, labels, annotations := item.GetName(), item.GetLabels(), item.GetAnnotations()
		delete(labels, operator.ReleaseLabel)
		delete(annotations, corev1.LastAppliedConfigAnnotation)
		delete(annotations, "deployment.kubernetes.io/revision")
		item.Object["metadata"] = fmt.Sprint(labels, annotations)
		delete(item.Object, "status")
		unstructured.RemoveNestedField(item.Object, "spec", "clusterIP")
		unstructured.RemoveNestedField(item.Object, "spec", "clusterIPs")
		ports, _, _ := unstructured.NestedFieldNoCopy(item.Object, "spec", "ports")
		items, _ := ports.([]any)
		for _, port := range items {
			port.(map[string]any)["nodePort"] = port.(map[string]any)["nodePort"] != nil
		}
		if name == "op" || name == "extra" {
			objects[item.GetKind()+" "+name] = item.Object
		}
	}
	return objects
}

// assertSame holds each field to kubectl's upgrade or to kubectl's first install. The two differ where kubectl's merge leaves
// something behind, such as an account that the release no longer names, or loses a repeated variable.
func assertSame(t *testing.T, what string, got, upgraded, fresh map[string]map[string]any) {
	t.Helper()
	for name, object := range fresh {
		fromUpgrade := fielddiff.Between(upgraded[name], got[name])
		for _, field := range fielddiff.Between(object, got[name]) {
			related := func(other fielddiff.Field) bool {
				return strings.HasPrefix(field.Path, other.Path) || strings.HasPrefix(other.Path, field.Path)
			}
			assert.False(t, slices.ContainsFunc(fromUpgrade, related), "%s: %s: %s", what, name, field)
		}
	}
}

// TestReleaseEndsAsKubectlApplyDoes tries PAIRS pairs of releases, from the seed SEED on.
func TestReleaseEndsAsKubectlApplyDoes(t *testing.T) {
	kubetest.Apply(t, "", "---\n"+lampCRD)
	kubetest.Kubectl(t, "wait", "--for=condition=Established", "crd/lamps.kubectl.example.com")
	t.Cleanup(func() { kubetest.Kubectl(t, "delete", "--wait=false", "crd/lamps.kubectl.example.com") })
	first, seedErr := strconv.ParseUint(cmp.Or(os.Getenv("SEED"), "1"), 10, 64)
	pairs, err := strconv.ParseUint(cmp.Or(os.Getenv("PAIRS"), "20"), 10, 64)
	require.NoError(t, cmp.Or(seedErr, err))
	for seed := first; seed < first+pairs; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			davit := newReleaseRun(t)
			adopter, upgraded, fresh := davit.another(), davit.another(), davit.another()
			random := rand.New(rand.NewPCG(seed, 0))
			before, after := generateRelease(random), generateRelease(random)
			t.Logf("before:\n%s\nafter:\n%s", davit.text(before...), davit.text(after...))

			require.NoError(t, cmp.Or(upgraded.kubectlApply(before...), adopter.kubectlApply(before...), fresh.kubectlApply(after...)))
			davit.apply(before...)
			installed := upgraded.objects()
			assertSame(t, "first install", davit.objects(), installed, installed)

			adopter.adopt = true
			kubectlErr := upgraded.kubectlApply(after...)
			wanted, wantedFresh := upgraded.objects(), fresh.objects()
			for what, r := range map[string]*releaseRun{"upgrade": davit, "adoption": adopter} {
				code, log := r.try(after...)
				got := r.objects()
				if kubectlErr != nil && strings.Contains(kubectlErr.Error(), "updates to statefulset spec") {
					assert.Equal(t, operator.InvalidRelease.Code, code, what)
					assert.Contains(t, log, r.text("StatefulSet NAME/op cannot take this change"), what)
					assertSame(t, "a refused "+what, got, installed, installed)
					continue
				}
				require.Zero(t, code, "%s: %s", what, log)
				assertSame(t, what, got, wanted, wantedFresh)
				if r == davit {
					assert.ElementsMatch(t, slices.Collect(maps.Keys(wantedFresh)), slices.Collect(maps.Keys(got)), "an upgrade prunes")
				}
				r.apply(after...)
				assert.Equal(t, got, r.objects(), "a second run after the %s", what)
			}
		})
	}
}
