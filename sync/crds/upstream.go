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

// Download is where the CRDs of a program's version are.
type Download struct {
	// Version is the image's tag, and Running that of the image that runs now, if one does.
	Version string `json:"version"`
	Running string `json:"running,omitempty"`
	Files   []File `json:"files"`
	// Impossible says why the files have no URLs.
	Impossible string `json:"impossible,omitempty"`
}

// File holds one CRD.
type File struct {
	Name string `json:"name"`
	URL  string `json:"url,omitempty"`
	// SHA256 is empty for a version that davit does not know. The file is then trusted as far as the image's tag is.
	SHA256 string `json:"sha256,omitempty"`
}

// DownloadOf locates the CRDs of a version. The mirror is a URL, empty for upstream itself, or upstream.Off.
func DownloadOf(program upstream.Program, version, mirror string) *Download {
	download, release := &Download{Version: version}, upstream.Release(version)
	switch {
	case mirror == upstream.Off:
		download.Impossible = "the download is turned off"
	case release == "":
		download.Impossible = fmt.Sprintf("%s names no release of %s, as %s would", version, program.Name, upstream.Version(program.Image))
	}
	for _, crd := range program.CRDs {
		file, path := File{Name: crd.Name()}, program.Path(release, crd)
		if download.Impossible == "" {
			file.URL = strings.TrimSuffix(cmp.Or(mirror, upstream.Origin), "/") + "/" + path
			file.SHA256 = upstream.Checksum(path)
		}
		download.Files = append(download.Files, file)
	}
	return download
}

// WithUpstream has those CRDs of an image's version downloaded that no source has.
// running is the image that runs now, if any, and known is the parent's status.crds.
//
// The version is no input of the task, or an upgrade of davit would repeat the Jobs that ran
// without one. A change shows against the latest Job instead, or else against what runs.
func (n Needs) WithUpstream(r *composite.Request, program upstream.Program, image, running string, known []v1alpha1.CRDStatus) Needs {
	version := upstream.Version(image)
	n.Download = DownloadOf(program, version, r.Settings.CRDMirror)
	n.Download.Running = upstream.Version(running)
	switch {
	case version != cmp.Or(lastVersion(r), n.Download.Running, version):
		n.Repeat = fmt.Sprintf("%s %s needs its own CRDs.", program.Name, version)
	case len(standIns(Statuses(r, known))) > 0:
		n.Repeat = "The CRDs that an earlier release of davit installed accept any field, and are replaced."
	}
	return n
}

func standIns(statuses []v1alpha1.CRDStatus) (names []string) {
	for _, crd := range statuses {
		if crd.Origin == v1alpha1.CRDPlaceholder {
			names = append(names, crd.Name)
		}
	}
	return names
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
		Download struct {
			Version string `json:"version"`
		} `json:"download"`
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
	if open := standIns(statuses); len(open) > 0 {
		r.SetCondition(v1alpha1.ConditionValidated, metav1.ConditionFalse, v1alpha1.ReasonStandInCRDs,
			"These CRDs accept any field, even a misspelt one: "+strings.Join(open, ", ")+". The condition Ready says how far their replacement has come.")
		return ""
	}
	r.SetCondition(v1alpha1.ConditionValidated, metav1.ConditionTrue, v1alpha1.ReasonRealCRDs, "All CRDs have their real schemas.")
	written := slices.ContainsFunc(statuses, func(crd v1alpha1.CRDStatus) bool { return crd.Origin == v1alpha1.CRDFromSource })
	if why := lastReport(r).NotDownloaded; why != "" && written {
		return " The CRDs that were in the cluster stay as they are, since " + why + "."
	}
	return ""
}
