package v1alpha1

// ConditionValidated says whether the CRDs of Argo CD or Argo Rollouts have their real schemas.
const ConditionValidated = "Validated"

// The reasons of that condition.
const (
	// On the condition `Validated`: all CRDs have their real schemas.
	// Fix: None.
	ReasonRealCRDs Reason = "RealCRDs"
	// On the condition `Validated`: some CRDs are the stand-ins of an earlier release of davit, which accept any field.
	// Fix: Wait for davit to replace them, or follow the message of `Ready`.
	ReasonStandInCRDs Reason = "StandInCRDs"
)
