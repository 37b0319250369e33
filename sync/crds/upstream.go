package crds

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/task"
	"github.com/davit-dev/davit/sync/upstream"
)

// Download is where a program's own CRDs are. Unlike a Source it may fail: the placeholders then serve.
type Download struct {
	Version string   `json:"version"`
	Files   []Source `json:"files,omitempty"`
	// Impossible says why there are no files.
	Impossible string `json:"impossible,omitempty"`
}

// DownloadOf locates the CRDs of a version. The mirror is a URL, empty for upstream itself, or upstream.Off.
func DownloadOf(program upstream.Program, version, mirror string) *Download {
	download := &Download{Version: version}
	files := program.CRDs(version)
	switch {
	case mirror == upstream.Off:
		download.Impossible = "the download is turned off"
	case len(files) == 0:
		download.Impossible = fmt.Sprintf("davit knows no checksums for %s %s", program.Name, version)
	default:
		base := strings.TrimSuffix(cmp.Or(mirror, upstream.Origin), "/")
		for _, file := range files {
			download.Files = append(download.Files, Source{URL: base + "/" + file.Path, SHA256: file.SHA256})
		}
	}
	return download
}

// WithUpstream has the CRDs of an image's version downloaded, unless the spec names sources.
// running is the image that runs now, if any.
//
// The version is no input of the task, or an upgrade of davit would repeat the Jobs that ran
// without one. A change shows against the latest Job instead, or else against what runs.
func (n Needs) WithUpstream(r *composite.Request, program upstream.Program, image, running string) Needs {
	if len(n.Sources) > 0 {
		return n
	}
	version := upstream.Version(image)
	n.Download = DownloadOf(program, version, r.Settings.CRDMirror)
	if version != cmp.Or(lastVersion(r), upstream.Version(running), version) {
		n.Repeat = fmt.Sprintf("%s %s needs its own CRDs.", program.Name, version)
	}
	return n
}

// lastVersion returns the version that the latest Job was to download, or "".
func lastVersion(r *composite.Request) string {
	jobs := task.Jobs(r, TaskName)
	if len(jobs) == 0 {
		return ""
	}
	var spec batchv1.JobSpec
	slices.MaxFunc(jobs, func(a, b *composite.Observed) int { return a.Created().Compare(b.Created()) }).DecodeSpec(&spec)
	var input struct {
		Download Download `json:"download"`
	}
	if json.Unmarshal([]byte(spec.Template.Annotations[task.InputAnnotation]), &input) != nil {
		return ""
	}
	return input.Download.Version
}

// ReportValidation sets the condition Validated from the CRDs that Statuses returned.
// It returns what the message of Ready must add, with a space before it, or "".
func ReportValidation(r *composite.Request, statuses []v1alpha1.CRDStatus) string {
	if len(statuses) == 0 {
		return ""
	}
	var standIns []string
	for _, crd := range statuses {
		if crd.Origin == v1alpha1.CRDPlaceholder {
			standIns = append(standIns, crd.Name)
		}
	}
	report := lastReport(r)
	mend := fmt.Sprintf("Name the real CRDs in spec.crds. Or let davit download them (the chart's crdMirror), then run: davit run %s", r.Ref())
	if report.NotDownloaded != "" {
		mend = "Upstream's CRDs were not installed: " + report.NotDownloaded + ". " + mend
	}
	written := slices.ContainsFunc(statuses, func(crd v1alpha1.CRDStatus) bool { return crd.Origin == v1alpha1.CRDFromSource })
	switch {
	case len(standIns) > 0:
		message := "These CRDs are placeholders that validate nothing, so a misspelt field is accepted: " + strings.Join(standIns, ", ") + ". " + mend
		r.SetCondition(v1alpha1.ConditionValidated, metav1.ConditionFalse, v1alpha1.ReasonStandInCRDs, message)
		return " " + message
	case report.NotDownloaded != "" && written:
		message := "The CRDs are real, but may be those of another version. " + mend
		r.SetCondition(v1alpha1.ConditionValidated, metav1.ConditionTrue, v1alpha1.ReasonRealCRDs, message)
		return " " + message
	}
	r.SetCondition(v1alpha1.ConditionValidated, metav1.ConditionTrue, v1alpha1.ReasonRealCRDs, "All CRDs have their real schemas.")
	return ""
}
