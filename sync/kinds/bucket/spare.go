package bucket

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/pod"
	"github.com/davit-dev/davit/sync/task"
)

// wantsSpare tells whether deleting the Bucket would need a Secret or a ConfigMap, which may be deleted with it.
func wantsSpare(b *v1alpha1.Bucket) bool {
	mounts := b.Spec.Credentials.SecretRef != nil || b.Spec.CABundle != nil
	return mounts && !ofClass(b) && (len(b.Spec.Access) > 0 || asksForDeletion(b))
}

// spare is nil for a Bucket that has no copy of its credentials, and needs none.
func spare(b *v1alpha1.Bucket) *Spare {
	if !wantsSpare(b) && !recordOf(b).Spare {
		return nil
	}
	return &Spare{Secret: composite.Name(b.Name, "bucket-spare"), Bucket: b.Name, Unwanted: !wantsSpare(b)}
}

// spareNeedsRun is for a change of deletionPolicy, which is no input of the Job. It waits
// for a record from a worker, so that an upgrade does not run the Jobs of an earlier release again.
func spareNeedsRun(r *composite.Request, b *v1alpha1.Bucket) string {
	if record := EnsureWorker.Read(r, reportName(b)).Record; record == nil || record.Spare == wantsSpare(b) {
		return ""
	}
	return "The copy of the credentials in Secret " + spare(b).Secret + " does not match spec.deletionPolicy."
}

// mountSpare lets a step of the deletion start without the originals.
func mountSpare(spec *pod.Spec, secret string) {
	for _, variable := range spec.Containers[0].Env {
		if variable.ValueFrom != nil {
			variable.ValueFrom.SecretKeyRef.Optional = new(true)
		}
	}
	spec.Mount("spare", SpareDir, corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: secret}})
	for _, volume := range spec.Volumes {
		if volume.Secret != nil {
			volume.Secret.Optional = new(true)
		} else if volume.ConfigMap != nil {
			volume.ConfigMap.Optional = new(true)
		}
	}
}

// deleteSpare ends a deletion that has nothing to do on the server. A Job that does work
// there gives the copy to the garbage collector, which only --cascade=orphan undoes.
func deleteSpare(r *composite.Request, b *v1alpha1.Bucket, result string) composite.Plan {
	deletion := b.Status.Deletion
	released := !deletion.Orphaning && (deletion.Run != nil || deletion.Revocation != nil)
	if !recordOf(b).Spare || released {
		return composite.Plan{Ready: result}
	}
	stage := deletionStage(r, b, cleanUp(r, b), &deletion.Cleanup, task.GiveUp{After: giveUpAfter, At: &deletion.CleanUpBy}, false)
	if !stage.Outcome.Done() {
		if deletion.Orphaning {
			r.AwaitOrphans()
		}
		return composite.Plan{Stages: []composite.Stage{stage}}
	}
	if deletion.Cleanup.SucceededAt().IsZero() {
		result += " No Job could delete Secret " + spare(b).Secret + ", which holds a copy of the credentials."
	}
	return composite.Plan{Ready: result}
}
