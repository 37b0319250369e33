package manifests

import _ "embed"

// Admission holds the ValidatingAdmissionPolicies and their bindings.
//
//go:embed deploy/admission.yaml
var Admission []byte
