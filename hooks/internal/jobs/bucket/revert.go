package bucket

import (
	"errors"
	"slices"
	"strings"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
)

// The record lists what davit has set on the bucket, so that a run can take back what has left the spec.

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func (b *bucket) wantsKeys() bool { return b.input.Cluster != nil && len(b.input.Cluster.Access) > 0 }

// intentions are the record's entries for what the spec asks.
func (b *bucket) intentions() []string { return plan.Applies(b.input.Settings, b.wantsKeys()) }

// intend notes what this run is about to set.
func (b *bucket) intend() {
	if b.creator == nil {
		b.appliedBefore = slices.Clone(b.record.Applied)
	}
	if b.record.Manages {
		b.record.Applied = union(b.record.Applied, b.intentions())
	} else if b.mayChange("") == nil {
		// What another's bucket has already is its owner's, so each setting is noted only when it is written.
		b.noteWrite(plan.AppliedAccess)
	}
}

func (b *bucket) noteWrite(setting string) {
	b.record.Applied = union(b.record.Applied, slices.DeleteFunc(b.intentions(), func(entry string) bool { return setting == "" || !strings.HasPrefix(entry, setting) }))
}

// noteResult forgets the entries of a setting that are now taken back, or that the server has refused to set.
func (b *bucket) noteResult(setting string, err error) {
	if setting == "" || errors.Is(err, errIgnored) {
		return
	}
	keep := b.intentions()
	if err != nil {
		keep = b.appliedBefore
	}
	b.record.Applied = slices.DeleteFunc(b.record.Applied, func(entry string) bool {
		return strings.HasPrefix(entry, setting) && !slices.Contains(keep, entry)
	})
}

// reverts are the settings that take back what davit has set, and the spec no longer mentions.
func (b *bucket) reverts() ([]setting, error) {
	spec, applied := b.input.Settings, b.record.Applied
	var cleared v1alpha1.BucketSettings
	if slices.Contains(applied, plan.AppliedPolicy) && spec.Policy == nil && spec.AnonymousAccess == "" {
		cleared.Policy = new("")
	}
	if slices.Contains(applied, plan.AppliedQuota) && spec.Quota == nil {
		cleared.Quota = new("")
	}
	if slices.Contains(applied, plan.AppliedCORS) && spec.CORS == nil {
		cleared.CORS = []v1alpha1.BucketCORSRule{}
	}
	settings, err := b.settings(cleared)

	// Of these two, others may have added parts, which stay.
	if slices.Contains(applied, plan.AppliedLifecycle) && spec.Lifecycle == nil {
		settings = append(settings, b.withoutOwnRules())
	}
	isTag := func(entry string) bool { return strings.HasPrefix(entry, plan.AppliedTag) }
	if slices.ContainsFunc(applied, isTag) && spec.Tags == nil {
		settings = append(settings, b.tagsKeeping(nil, func(key string) bool { return !slices.Contains(b.record.Applied, plan.AppliedTag+key) }))
	}
	for i := range settings {
		settings[i].reverts = true
	}
	return settings, err
}
