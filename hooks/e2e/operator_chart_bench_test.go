//go:build cluster

package e2e

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/yaml"

	"github.com/davit-dev/davit/hooks/internal/testing/kubetest"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/crds"
	"github.com/davit-dev/davit/sync/kinds/operator"
	"github.com/davit-dev/davit/sync/pod"
)

// BenchmarkChartInstall installs the archive CHART with the JSON values VALUES, by turns with helm and with the worker.
// The archive's folder needs an index.yaml.
func BenchmarkChartInstall(b *testing.B) {
	archive, values := os.Getenv("CHART"), cmp.Or(os.Getenv("VALUES"), "{}")
	if archive == "" {
		b.Skip("CHART does not name a chart's archive")
	}
	chart, err := loader.Load(archive)
	require.NoError(b, err)
	repository := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(archive))))
	defer repository.Close()
	davit := filepath.Join(b.TempDir(), "davit")
	run := func(stdin, program string, args ...string) (seconds, mebibytes float64) {
		command, start := exec.CommandContext(b.Context(), program, args...), time.Now()
		command.Stdin = strings.NewReader(stdin)
		out, err := command.CombinedOutput()
		require.NoError(b, err, string(out))
		return time.Since(start).Seconds(), float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	}
	run("", "go", "build", "-o", davit, "../cmd/davit")

	var definitions []string
	template := exec.CommandContext(b.Context(), "helm", "template", "--include-crds", "-f", "-", archive)
	template.Stdin = strings.NewReader(values)
	rendered, err := template.Output()
	require.NoError(b, err)
	for document := range strings.SplitSeq(string(rendered), "\n---") {
		var object metav1.PartialObjectMetadata
		if yaml.Unmarshal([]byte(document), &object) == nil && object.Kind == "CustomResourceDefinition" {
			definitions = append(definitions, "crd/"+object.Name)
		}
	}
	remove := func(name string) {
		run("", "helm", "uninstall", "--no-hooks", "-n", name, name)
		kubetest.Kubectl(b, append([]string{"delete", "--ignore-not-found", "-n", "davit-system", "namespace/" + name,
			"configmap/" + operator.RecordOf("", name).Name}, definitions...)...)
	}
	var helmTime, davitTime, helmMemory, davitMemory float64
	for b.Loop() {
		name := "bench-" + rand.String(5)
		seconds, memory := run(values, "helm", "install", "-n", name, "--create-namespace", "-f", "-", name, archive)
		helmTime, helmMemory = helmTime+seconds, max(helmMemory, memory)
		remove(name)

		spec := v1alpha1.OperatorInstallSpec{Namespace: name}
		spec.Chart = &v1alpha1.OperatorChart{
			Repository: repository.URL, Name: chart.Name(), Version: chart.Metadata.Version, Values: &runtime.RawExtension{Raw: []byte(values)},
		}
		user := crds.User{Resource: "operatorinstalls", Name: name, UID: "uid"}
		input, err := json.Marshal(operator.ReleaseInputOf(user, spec, nil, &pod.Settings{Namespace: "davit-system"}))
		require.NoError(b, err)
		seconds, memory = run(string(input), davit, "job", "release", "--input", "/dev/stdin")
		davitTime, davitMemory = davitTime+seconds, max(davitMemory, memory)
		remove(name)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(helmTime/float64(b.N), "helm-s")
	b.ReportMetric(davitTime/float64(b.N), "davit-s")
	b.ReportMetric(davitTime/helmTime, "ratio")
	b.ReportMetric(helmMemory, "helm-MiB")
	b.ReportMetric(davitMemory, "davit-MiB")
}
