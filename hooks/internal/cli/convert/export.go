package convert

import (
	"cmp"
	"regexp"
	"strings"
)

func (c *conversion) export() {
	var export struct {
		Spec struct {
			Image, Version, Schedule string
			Storage                  *struct{ Backend, SecretName string }
		}
	}
	c.read(&export)
	spec := export.Spec

	for _, field := range []struct{ name, value string }{{"image", spec.Image}, {"version", spec.Version}} {
		c.remove("spec", field.name)
		if field.value != "" {
			c.note("spec."+field.name, "removed %q: it names upstream's export image, and the Job now runs davit's", field.value)
		}
	}

	secret, backend := c.source.Name+"-export", "local"
	if spec.Storage == nil {
		c.note("spec.storage", "absent, so upstream backed up to the claim %s; davit goes on with that claim", c.source.Name)
	} else {
		secret, backend = cmp.Or(spec.Storage.SecretName, secret), cmp.Or(strings.ToLower(spec.Storage.Backend), backend)
		if spec.Storage.Backend == "" {
			c.removeEmpty("spec", "storage", "backend")
			c.note("spec.storage.backend", "absent, so upstream's Job had only an emptyDir; davit backs up to the claim %s", c.source.Name)
		}
	}
	c.removeEmpty("spec", "storage", "secretName")
	owned := "the key in Secret " + secret
	if backend == "local" {
		owned = "the claim " + c.source.Name + " and " + owned
	} else {
		c.note("spec.storage.backend", "the Job now has its own ServiceAccount, and uses no cloud identity unless the spec asks: "+
			"check that Secret %s holds the credentials", secret)
	}
	c.note("", "upstream's export may own %s: detach before you delete it, or they are deleted too (docs/migration.md)", owned)

	c.note("spec.applicationNamespaces", "if Argo CD has Applications in other namespaces, davit saves them once you grant it the access; the export's status has the command")

	c.moveTimeZone(spec.Schedule)
	if spec.Schedule == "" {
		c.removeEmpty("spec", "schedule")
		c.note("spec.schedule", "absent, so one new backup is made as soon as this is applied")
	} else {
		c.note("spec.schedule", "each run now adds a backup, and up to 31 are kept where upstream kept one; size the storage, or set spec.retention")
	}
}

var zonedSchedule = regexp.MustCompile(`^\s*(?:CRON_)?TZ=(\S+)\s+(\S.*)$`)

// moveTimeZone takes a zone out of the schedule, where a new CronJob may no longer have it.
func (c *conversion) moveTimeZone(schedule string) {
	if parts := zonedSchedule.FindStringSubmatch(schedule); parts != nil {
		c.set(parts[2], "spec", "schedule")
		c.set(parts[1], "spec", "timeZone")
		c.note("spec.schedule", "its time zone %s is now in spec.timeZone", parts[1])
	}
}

// argoCD warns of an import, which argocd-operator resolves against its own kind only.
func (c *conversion) argoCD() {
	var argoCD struct {
		Spec struct{ Import *struct{ Name string } }
	}
	c.read(&argoCD)
	if argoCD.Spec.Import != nil {
		c.note("spec.import", "finds only upstream's exports, so not the converted %q; remove it, and restore with an ArgoCDRestore", argoCD.Spec.Import.Name)
	}
}
