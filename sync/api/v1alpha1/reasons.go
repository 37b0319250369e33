package v1alpha1

// Reason is why a condition has its status. The list is closed: the reasons
// that kinds share are here, and the others beside their kind.
type Reason string

// Reasons that sync finds by itself. The comment of every reason is its row in docs/reasons.md.
const (
	// Everything that the spec asks for is done.
	// Fix: None.
	ReasonReady Reason = "Ready"
	// davit is creating or updating objects, or waits for a Job or a rollout.
	// Fix: Wait. `davit status --watch` shows the progress.
	ReasonProgressing Reason = "Progressing"
	// The resource is being deleted.
	// Fix: Wait. If it takes long, run `davit doctor`.
	ReasonDeleting Reason = "Deleting"
	// `suspend` is set.
	// Fix: Remove `suspend` to continue.
	ReasonSuspended Reason = "Suspended"
	// A field is wrong in a way that the CRD cannot check. Whatever already runs keeps running.
	// Fix: Correct the field that the message names.
	ReasonInvalidSpec Reason = "InvalidSpec"
	// Something that the resource needs belongs to someone else: an object's name, a bucket that this resource did not
	// create, or a namespace that another controller serves. davit leaves it alone.
	// Fix: Delete one of the two, or adopt the object as the message says.
	ReasonConflict Reason = "Conflict"
	// An object that davit asked for has not appeared within a minute, or within two during a rollout.
	// Fix: Lift the quota or admission policy that `davit status` shows. If another object has that name, delete it,
	// or adopt it with the command in the message.
	ReasonChildMissing Reason = "ChildMissing"
	// A change to one of the resource's objects has not taken effect within a minute, or within two during a rollout.
	// The message names the object and the field.
	// Fix: Lift the quota or admission policy that `davit status` shows, or stop whatever changes the field back.
	ReasonChildOutdated Reason = "ChildOutdated"
	// An object that is no longer needed has not been deleted within a minute.
	// Fix: Lift the admission policy that refuses the deletion, or check the object's finalizers.
	ReasonChildRemains Reason = "ChildRemains"
	// A Job has repaired the same thing three times in a row, and each time something changed or deleted it again.
	// Fix: Stop the controller that the message names, or make the spec agree with it. davit tries again every five minutes.
	ReasonRepairUndone Reason = "RepairUndone"
	// Only in `status.history`: one of the resource's objects was deleted or changed and davit put it back, or davit
	// restarted a stuck Argo CD operator.
	// Fix: None. If it repeats, find out who changes the object.
	ReasonRepairing Reason = "Repairing"
	// A scheduled run did not start, or its Job was deleted before it finished.
	// Fix: Look for the cause with `kubectl describe cronjob`. The next run that succeeds clears this reason.
	ReasonScheduleMissed Reason = "ScheduleMissed"
	// A Deployment or another workload does not roll out.
	// Fix: Fix the cause that `davit status` shows for its pods.
	ReasonRolloutFailed Reason = "RolloutFailed"
	// A pod has not started, or not become ready, within 90 seconds.
	// Fix: `davit status` shows why. Common causes are a missing Secret, an image that cannot be pulled, and a sidecar
	// that outlives the worker.
	ReasonPodNotStarted Reason = "PodNotStarted"
	// A Job changed nothing, because its resource was deleted or created again after the Job was made.
	// Fix: None, if you deleted the resource. If you restored it, run `davit adopt`, and then `davit run`.
	ReasonParentChanged Reason = "ParentChanged"
	// A Job did not finish before its deadline.
	// Fix: Look at its pod with `davit status`. If the pod's node is down, delete the Job.
	ReasonTimedOut Reason = "TimedOut"
)

// Reasons that any worker can give, through its exit code.
const (
	// The worker failed for a cause that has no reason of its own, or it was killed.
	// Fix: Read its log, which `davit status` shows. If it was `OOMKilled`, raise `pod.resources`.
	ReasonWorkerFailed Reason = "WorkerFailed"
	// The worker cannot use one of its inputs, such as the content of a Secret.
	// Fix: Correct the input that the worker's log names.
	ReasonInvalidInput Reason = "InvalidInput"
	// A server does not respond, or a transfer has made no progress for a minute.
	// Fix: Check the server's address, the proxy settings and NetworkPolicies.
	ReasonUnreachable Reason = "Unreachable"
	// A worker cannot reach the Kubernetes API server, where it has to report.
	// Fix: Allow that traffic in the NetworkPolicies that select the worker's pod, and keep it away from your proxy.
	ReasonAPIServerUnreachable Reason = "APIServerUnreachable"
	// The storage server does not accept the credentials.
	// Fix: Correct the Secret, or the ServiceAccount's cloud identity.
	ReasonInvalidCredentials Reason = "InvalidCredentials"
	// The worker lacks a permission, at the storage or in the cluster.
	// Fix: Grant the permission that the worker's log names.
	ReasonAccessDenied Reason = "AccessDenied"
	// The worker does not trust a server's TLS certificate.
	// Fix: Set `caBundle`, and use a host name that the certificate lists.
	ReasonUntrustedCertificate Reason = "UntrustedCertificate"
	// Another account owns a bucket with this name.
	// Fix: Choose another name, or use that account's credentials.
	ReasonNameTaken Reason = "NameTaken"
	// The bucket is in another region.
	// Fix: Set `region` to the one that the worker's log names.
	ReasonWrongRegion Reason = "WrongRegion"
	// The storage server lacks a feature that davit needs, or the backup to restore has the format of a newer davit.
	// Fix: Do what the message says, or remove the setting that it names. For a newer backup, upgrade davit.
	ReasonUnsupported Reason = "Unsupported"
)
