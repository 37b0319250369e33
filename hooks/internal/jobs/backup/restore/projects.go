package restore

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/davit-dev/davit/hooks/internal/backup/argocd"
)

// savedSet is what a chosen ApplicationSet says of its projects.
type savedSet struct {
	ref                 argocd.Ref
	project, generators string
	// generated are the names of its Applications.
	generated []gjson.Result
}

func readSet(ref argocd.Ref, object []byte) savedSet {
	fields := gjson.GetManyBytes(object, "spec.template.spec.project", "spec.generators", "status.resources.#.name")
	return savedSet{ref, fields[0].Str, fields[1].Raw, fields[2].Array()}
}

func (c *contents) needProject(name string) {
	c.projects[argocd.Ref{Kind: argocd.AppProject, Namespace: c.place.home, Name: name}] = true
}

var placeholder = regexp.MustCompile(`\{\{.*?\}\}`)

// followSets finds the projects of the chosen sets. For a template those are the projects of the Applications that it had
// generated, and those that the template gives with values in its generators. It returns the sets for which it finds none.
func (c *contents) followSets() (unknown []string) {
	for _, set := range c.sets {
		if !placeholder.MatchString(set.project) {
			c.needProject(set.project)
			continue
		}
		var projects []string
		for _, name := range set.generated {
			if project, saved := c.projectOf[argocd.Ref{Kind: argocd.Application, Namespace: set.ref.Namespace, Name: name.Str}]; saved {
				projects = append(projects, project)
			}
		}
		literals := placeholder.Split(set.project, -1)
		for i, literal := range literals {
			literals[i] = regexp.QuoteMeta(literal)
		}
		pattern := regexp.MustCompile("^" + strings.Join(literals, "(.+)") + "$")
		for ref := range c.saved {
			values := pattern.FindStringSubmatch(ref.Name)
			if ref.Kind == argocd.AppProject && values != nil && !slices.ContainsFunc(values[1:], func(value string) bool { return !strings.Contains(set.generators, strconv.Quote(value)) }) {
				projects = append(projects, ref.Name)
			}
		}
		for _, project := range projects {
			c.needProject(project)
		}
		if len(projects) == 0 {
			unknown = append(unknown, set.ref.Name)
		}
	}
	return unknown
}
