package crds

import (
	"fmt"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

const maxNamed = 5

// Note is what a Ready message adds, after a space, about CRDs that differ from their source. It is empty if none does.
func Note(statuses []v1alpha1.CRDStatus) string {
	names := Differing(statuses)
	if len(names) == 0 {
		return KeptNote(statuses)
	}
	return KeptNote(statuses) + fmt.Sprintf(" These CRDs were installed by someone else, differ from the source and are left as they are: %s. "+
		"Upgrade them where they came from, or adopt them: kubectl label crd NAME %s/created=true, then `davit run`. "+
		"`davit doctor` prints the whole command.", composite.Some(names, maxNamed), v1alpha1.Group)
}

// KeptNote is the part of Note about the CRDs that have kept their schemas.
func KeptNote(statuses []v1alpha1.CRDStatus) string {
	var names []string
	for _, crd := range statuses {
		if crd.Kept {
			names = append(names, crd.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return " These CRDs stay as they are, since they have all that the source has, and stored objects need the rest: " + composite.Some(names, maxNamed) + "."
}

// Differing names the foreign CRDs that differ from their source.
func Differing(statuses []v1alpha1.CRDStatus) (names []string) {
	for _, crd := range statuses {
		if crd.Differs {
			names = append(names, crd.Name)
		}
	}
	return names
}
