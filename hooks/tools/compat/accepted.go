package main

import "strings"

const fieldGone = "the field is gone, and stored values would be dropped"

// acceptedChanges look like breaks, but lose nothing that a user stored and refuse nothing that the release accepted.
// Each is listed by the end of its path and by its whole text, so that an edit needs a new judgement.
var acceptedChanges = []struct{ path, change, why string }{
	{"OperatorInstall.status.verification", fieldGone, "it only marked the present run, as status.install.periodic does"},
	{
		"/OperatorInstall.spec",
		"new CEL rule: [has(self.chart), has(self.manifests), has(self.image)].exists_one(set, set)",
		"the released rule, with chart as a third choice",
	},
	{"/OperatorInstall.spec", "new CEL rule: has(self.image) == has(oldSelf.image)", "a released resource had image exactly if it had no manifests"},
	{"/OperatorInstall.spec", "new CEL rule: !has(self.chart) || !has(self.crds)", "no released resource has chart"},
	{
		"/OperatorInstall.spec",
		"new CEL rule: !has(self.image) || !(has(self.patches) || has(self.images) || has(self.useRegistryMirror) || has(self.usePullSecrets) || " +
			"has(self.adopt) || has(self.verifyEvery) || has(self.migrateStoredVersions))",
		"the released rule, which now passes over a chart",
	},
	{
		"/OperatorInstall.spec",
		"new CEL rule: has(self.image) || !(has(self.namePrefix) || has(self.registryHost) || has(self.command) || has(self.args) || " +
			"has(self.env) || has(self.ports) || has(self.probes) || has(self.rules) || has(self.clusterMode) || has(self.clusterRole) || " +
			"has(self.clusterRules) || self.replicas != 1 || self.imagePullPolicy != 'Always')",
		"the released rule, which now also holds for a chart",
	},
	{
		"/Bucket",
		"new CEL rule: has(self.spec.className) || has(self.spec.bucketName) || (size(self.metadata.name) >= 3 && size(self.metadata.name) <= 63 && !self.metadata.name.matches('^[0-9]+([.][0-9]+){3}$|^(xn--|sthree-|amzn-s3-demo-)|(-s3alias|--ol-s3|[.]mrap|--x-s3|--table-s3)$'))",
		"the released rule, which now passes over a Bucket of a class",
	},
	{
		"/Bucket",
		"new CEL rule: has(self.spec.className) == has(oldSelf.spec.className) && (!has(self.spec.className) || " +
			"self.spec.className == oldSelf.spec.className)",
		"no released Bucket has className",
	},
	{
		"/Bucket.spec",
		"new CEL rule: has(self.className) || has(self.endpoint)",
		"endpoint was required",
	},
	{
		"/Bucket.spec",
		"new CEL rule: has(self.className) || has(self.credentials)",
		"credentials was required",
	},
	{
		"/Bucket.spec",
		"new CEL rule: !has(self.className) || !(has(self.endpoint) || has(self.credentials) || has(self.bucketName) || " +
			"has(self.region) || has(self.caBundle) || self.addressing != 'Auto' || has(self.allowUnconfinedKeys) || " +
			"has(self.adopt) || has(self.image) || has(self.imagePullPolicy) || has(self.pod))",
		"no released Bucket has className",
	},
}

func accepted(path, change string) bool {
	for _, a := range acceptedChanges {
		if strings.HasSuffix(path, a.path) && change == a.change {
			return true
		}
	}
	return false
}
