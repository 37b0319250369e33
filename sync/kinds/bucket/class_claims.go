package bucket

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

// A class sees all Buckets of the cluster, and teams write those. What is here keeps one team from filling the class's requests.

const (
	// maxClaimSize bounds a Bucket's spec, with the annotations that its binding gets.
	maxClaimSize = 8 << 10
	// maxWaiting is how many Buckets without a binding a large request shows of one namespace. The others come in turn.
	maxWaiting = 50
	// finalizer begins the one that Metacontroller gives a Bucket. A shard adds to it.
	finalizer = "metacontroller.io/compositecontroller-davit-buckets"
)

// claim is the part of a Bucket that its class reads.
type claim struct {
	Metadata struct {
		Namespace         string     `json:"namespace"`
		Name              string     `json:"name"`
		UID               types.UID  `json:"uid"`
		Generation        int64      `json:"generation"`
		CreationTimestamp time.Time  `json:"creationTimestamp"`
		DeletionTimestamp *time.Time `json:"deletionTimestamp,omitempty"`
		Finalizers        []string   `json:"finalizers,omitempty"`
		Annotations       struct {
			Run      string `json:"davit.dev/run,omitempty"`
			LossSeen string `json:"davit.dev/loss-seen,omitempty"`
		} `json:"annotations"`
	} `json:"metadata"`
	Spec   json.RawMessage `json:"spec"`
	Status struct {
		BucketName string `json:"bucketName,omitempty"`
		Cascades   bool   `json:"cascades,omitempty"`
	} `json:"status"`
	// Abridged is set once a spec that is too large has been cut down to its choices.
	Abridged bool `json:"abridged,omitempty"`
}

// choices are the fields that are read even of a spec that is refused.
type choices struct {
	ClassName      string                        `json:"className"`
	DeletionPolicy v1alpha1.BucketDeletionPolicy `json:"deletionPolicy"`
}

func readClaim(o *composite.Observed) (c claim, found bool) {
	found = o != nil && o.TryDecode(&c)
	return c, found
}

func (c claim) choices() (made choices) {
	_ = json.Unmarshal(c.Spec, &made) // then it names no class
	return made
}

func (c claim) bindingName() string { return bindingName(c.Metadata.Namespace, c.Metadata.Name) }

func (c claim) tooLarge() bool {
	return c.Abridged || len(c.Spec)+len(c.Metadata.Annotations.Run)+len(c.Metadata.Annotations.LossSeen) > maxClaimSize
}

func (c claim) hasFinalizer() bool {
	return slices.ContainsFunc(c.Metadata.Finalizers, func(name string) bool { return strings.HasPrefix(name, finalizer) })
}

// released tells whether the binding is to go. That waits until the Bucket's own controller has seen how it is being deleted.
func (c claim) released() bool {
	return c.Metadata.DeletionTimestamp != nil && (c.Status.Cascades || !c.hasFinalizer())
}

// wasServed tells a Bucket that is owed its binding, if someone has deleted that.
func (c claim) wasServed() bool {
	return c.Status.BucketName != "" && !c.released()
}

// claimsOf returns a class's Buckets, oldest first.
func claimsOf(r *composite.Request, class *v1alpha1.BucketClass) (claims []claim) {
	for _, observed := range r.AllRelated(buckets) {
		if c, found := readClaim(observed); found && c.choices().ClassName == class.Name {
			claims = append(claims, c)
		}
	}
	slices.SortStableFunc(claims, func(a, b claim) int { return a.Metadata.CreationTimestamp.Compare(b.Metadata.CreationTimestamp) })
	return claims
}

// abridge keeps of a large request only the class's own Buckets, only what it reads of them, and only so many that wait.
func abridge(class *v1alpha1.BucketClass) composite.Filter {
	bound, waiting := map[string]bool{}, map[string]int{}
	return func(o *composite.Observed, text []byte) []byte {
		if o.Kind() == composite.BucketBindings.Kind {
			bound[o.Name] = true
		}
		if o.Kind() != buckets.Kind {
			return text
		}
		var c claim
		if json.Unmarshal(text, &c) != nil || c.choices().ClassName != class.Name {
			return nil
		}
		if !bound[c.bindingName()] {
			if waiting[o.Namespace]++; waiting[o.Namespace] > maxWaiting {
				return nil
			}
		}
		if c.hasFinalizer() {
			c.Metadata.Finalizers = []string{finalizer}
		} else {
			c.Metadata.Finalizers = nil
		}
		if c.tooLarge() {
			c.Abridged, c.Spec = true, mustMarshal(c.choices())
			c.Metadata.Annotations.Run, c.Metadata.Annotations.LossSeen = "", ""
		}
		return mustMarshal(c)
	}
}

// mustMarshal does not escape for HTML, which would make a spec longer than the one that was measured.
func mustMarshal(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(fmt.Sprintf("%T has no JSON form: %v", value, err))
	}
	return bytes.TrimSpace(text.Bytes())
}
