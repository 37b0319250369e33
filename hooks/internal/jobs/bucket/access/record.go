package access

import (
	"time"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
)

// record says which keys a Secret holds. It is an annotation, so it changes in the same write as they do.
type record struct {
	ID       string    `json:"id"`
	Terms    terms     `json:"terms"`
	IssuedAt time.Time `json:"issuedAt"`
	// Replaced are the earlier keys whose overlap had not ended at the last rotation.
	Replaced []replaced `json:"replaced,omitempty"`
}

// ids are those of the present key and of the replaced ones.
func (r record) ids() []string {
	ids := []string{r.ID}
	for _, old := range r.Replaced {
		ids = append(ids, old.ID)
	}
	return ids
}

// terms are the fields of an application whose change calls for new keys.
type terms struct {
	Role     v1alpha1.BucketRole `json:"role"`
	Prefix   string              `json:"prefix,omitempty"`
	Revision int32               `json:"revision,omitempty"`
}

type replaced struct {
	ID string    `json:"id"`
	At time.Time `json:"at"`
}

func termsOf(application plan.Application) terms {
	return terms{Role: application.Role, Prefix: application.Prefix, Revision: application.Revision}
}

// validUntil uses the present overlap, so that shortening it also ends a rotation that is under way.
func (s *secret) validUntil(old replaced) time.Time {
	return old.At.Add(time.Duration(s.OverlapSeconds) * time.Second)
}

// holds tells whether a key should exist for this Secret's sake.
func (s *secret) holds(id string, now time.Time) bool {
	for _, old := range s.record.Replaced {
		if old.ID == id {
			return now.Before(s.validUntil(old))
		}
	}
	return id == s.record.ID
}

// rotated is the record once a new key has taken the present one's place.
func (s *secret) rotated(id string, now time.Time) record {
	now = now.UTC().Truncate(time.Second)
	next := record{ID: id, Terms: termsOf(s.Application), IssuedAt: now}
	for _, old := range s.record.Replaced {
		if s.holds(old.ID, now) {
			next.Replaced = append(next.Replaced, old)
		}
	}
	if s.record.ID != "" {
		next.Replaced = append(next.Replaced, replaced{ID: s.record.ID, At: now})
	}
	return next
}
