package upstream

import (
	"iter"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

// CRD is one of a program's CRDs.
type CRD struct {
	Kind string
	// File is its name in the folder manifests/crds of the program's repository.
	File string
}

// Name is the CRD's name in a cluster.
func (c CRD) Name() string { return strings.ToLower(c.Kind) + "s.argoproj.io" }

// Path is where a release has a CRD: below Origin, or below a mirror.
func (p Program) Path(release string, crd CRD) string {
	return p.Repository + "/" + release + "/manifests/crds/" + crd.File
}

// Checksums yields each path that davit knows, with its SHA-256.
func Checksums() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for line := range strings.Lines(checksums) {
			if sum, path, _ := strings.Cut(strings.TrimSpace(line), "  "); !yield(path, sum) {
				return
			}
		}
	}
}

// Checksum returns the SHA-256 of the file at a path, or "" if davit does not know it.
func Checksum(path string) string {
	for known, sum := range Checksums() {
		if known == path {
			return sum
		}
	}
	return ""
}

// NewestPatch returns the newest release that davit knows of a tag's minor version, or "".
func (p Program) NewestPatch(tag string) (newest string) {
	for path := range Checksums() {
		rest, ours := strings.CutPrefix(path, p.Repository+"/")
		release, _, _ := strings.Cut(rest, "/")
		if ours && Minor(release) == Minor(tag) && !Before(release, newest) {
			newest = release
		}
	}
	return newest
}

var releasePattern = regexp.MustCompile(`^v?((\d+\.\d+)\.\d+(-rc\d+)?)\b`)

// Release returns the release that an image's tag names, such as v3.3.0 for 3.3.0-debian, or "" if it names none.
func Release(tag string) string { return partOf(tag, 1) }

// Minor returns the minor version that a tag names, such as v3.3, or "".
func Minor(tag string) string { return partOf(tag, 2) }

func partOf(tag string, group int) string {
	if match := releasePattern.FindStringSubmatch(tag); match != nil {
		return "v" + match[group]
	}
	return ""
}

// Before tells whether a tag is of an earlier version than another. It is false if either is no version.
func Before(tag, other string) bool {
	a, errA := version.ParseGeneric(tag)
	b, errB := version.ParseGeneric(other)
	return errA == nil && errB == nil && a.LessThan(b)
}
