//go:build e2e

package e2e

import (
	"fmt"
	"os/exec"
	"strings"

	"github.com/davit-dev/davit/hooks/internal/server/settings"
	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
)

// metacontroller is the process that the tests started; nil when it runs in the cluster.
var metacontroller *kubetest.Process

func init() { prepare = runMetacontroller }

// setCRDMirror returns once no server with another value is left.
func setCRDMirror(mirror string) error {
	davit := func(args ...string) (string, error) {
		return kubetest.Try("", append([]string{"-n", "davit-system"}, args...)...)
	}
	if _, err := davit("set", "env", "deployment/davit-hooks", settings.CRDMirrorVariable+"="+mirror); err != nil {
		return err
	}
	if _, err := davit("rollout", "status", "deployment/davit-hooks", "--timeout=180s"); err != nil {
		return err
	}
	// A server that is draining still answers on its open connections.
	leaving, err := davit("get", "pods", "-l", "app.kubernetes.io/name=davit-hooks", "-o", "jsonpath={range .items[?(@.metadata.deletionTimestamp)]}pod/{.metadata.name} {end}")
	if leaving != "" && err == nil {
		_, err = davit(append([]string{"wait", "--for=delete", "--timeout=120s"}, strings.Fields(leaving)...)...)
	}
	return err
}

// runMetacontroller gives the cluster's Metacontroller the strategy under test, or
// where the cluster has none, starts the one on PATH.
func runMetacontroller() (func(), error) {
	if err := startCRDMirror(); err != nil {
		return nil, err
	}
	if err := setCRDMirror(crdMirror); err != nil {
		return nil, fmt.Errorf("run `make deploy` first: %w", err)
	}
	const statefulSet = "statefulset/metacontroller"
	if args, err := kubetest.Try("", "-n", "metacontroller", "get", statefulSet, "-o", "jsonpath={.spec.template.spec.containers[0].args}"); err == nil {
		setArgs := func(args string) error {
			patch := `[{"op":"add","path":"/spec/template/spec/containers/0/args","value":` + args + `}]`
			if _, err := kubetest.Try("", "-n", "metacontroller", "patch", statefulSet, "--type=json", "-p", patch); err != nil {
				return err
			}
			_, err := kubetest.Try("", "-n", "metacontroller", "rollout", "status", statefulSet, "--timeout=180s")
			return err
		}
		if args == "" {
			args = "[]"
		}
		extended := strings.Replace(strings.TrimSuffix(args, "]")+`,"--apply-strategy=`+kubetest.Strategy()+`"]`, "[,", "[", 1)
		return func() {
			if err := setArgs(args); err != nil {
				fmt.Println("putting Metacontroller's arguments back:", err)
			}
		}, setArgs(extended)
	}

	if _, err := exec.LookPath("metacontroller"); err != nil {
		return nil, fmt.Errorf("install Metacontroller in the namespace metacontroller, or put its binary on PATH: %w", err)
	}
	var err error
	metacontroller, err = kubetest.StartMetacontroller()
	return func() { metacontroller.Kill() }, err
}
