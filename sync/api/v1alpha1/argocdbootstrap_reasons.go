package v1alpha1

// ConditionSynced carries the state of an ArgoCDBootstrap's root Application.
const ConditionSynced = "Synced"

// ConditionRecovered tells whether all that ran when the backup of restoreFrom was made runs again.
const ConditionRecovered = "Recovered"

// Reasons of ArgoCDBootstrap.
const (
	// Git or the Argo CD operator now runs Argo CD in davit's place.
	// Fix: None.
	ReasonHandedOver Reason = "HandedOver"
	// Git or the Argo CD operator is taking over, and its Argo CD is not yet synced or ready.
	// Fix: Wait. If it takes long, look at the object that the message names.
	ReasonHandingOver Reason = "HandingOver"
	// The Application that takes over Argo CD fails to sync.
	// Fix: Usually: add `ServerSideApply=true` to its sync options, and sync it again.
	ReasonHandOverIncomplete Reason = "HandOverIncomplete"
	// One of Argo CD's Services selects none of its pods, or names a port that they lack.
	// Fix: Wait if Git is taking over. Otherwise correct the Service that the message names.
	ReasonNoEndpoints Reason = "NoEndpoints"
	// The root Application was deleted.
	// Fix: None: davit creates it again at its next periodic check (`watchEvery`).
	ReasonRootMissing Reason = "RootMissing"
	// Argo CD's Application or AppProject CRD was deleted.
	// Fix: None: davit creates it again.
	ReasonArgoCDCRDMissing Reason = "ArgoCDCRDMissing"
	// The Argo CD operator is stuck, and davit could not restart it.
	// Fix: Fix the cause in `status.lastRepair.error`.
	ReasonRepairFailed Reason = "RepairFailed"
	// On the condition `Recovered`: every Application that was Synced and Healthy in the backup is so again.
	// Fix: None.
	ReasonRecovered Reason = "Recovered"
	// On the condition `Recovered`: the Applications that the message names are not back yet.
	// Fix: Wait, or mend what Argo CD says of them.
	ReasonRecovering Reason = "Recovering"
	// On the condition `Recovered`: no backup was restored, since the storage was empty or Argo CD had run here before.
	// Fix: None.
	ReasonNothingToRecover Reason = "NothingToRecover"
	// On the condition `Synced`: the root Application matches Git.
	// Fix: None.
	ReasonSynced Reason = "Synced"
	// On the condition `Synced`: the root Application differs from Git.
	// Fix: Wait for the sync. The root never prunes, so delete objects that were removed from Git yourself.
	ReasonOutOfSync Reason = "OutOfSync"
	// On the condition `Synced`: Argo CD cannot sync the root Application.
	// Fix: Usually: register `status.publicKey` with the Git host, or correct `knownHosts` or `path`.
	ReasonSyncFailed Reason = "SyncFailed"
)
