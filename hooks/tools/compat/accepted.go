package main

import "strings"

const fieldGone = "the field is gone, and stored values would be dropped"

// acceptedChanges look like breaks, but lose nothing that a user stored and refuse nothing that the release accepted.
// Each is listed by the end of its path and by its whole text, so that an edit needs a new judgement.
var acceptedChanges = []struct{ path, change, why string }{
	{"OperatorInstall.status.verification", fieldGone, "it only marked the present run, as status.install.periodic does"},
}

func accepted(path, change string) bool {
	for _, a := range acceptedChanges {
		if strings.HasSuffix(path, a.path) && change == a.change {
			return true
		}
	}
	return false
}
