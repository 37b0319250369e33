package task

import (
	"encoding/json"
	"strings"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
)

// SharedReport is the part that all reports share. The workers' frame writes it.
type SharedReport struct {
	LastFailure *v1alpha1.RunFailure `json:"lastFailure,omitempty"`
	// RightsEnded names the Job whose worker has deleted the Bindings of its Assignment.
	RightsEnded string `json:"rightsEnded,omitempty"`
}

// MaxWords bounds a worker's words, which leaves room in a condition's message for the fix.
const MaxWords = 3000

// maxTenantReport is far above what a worker writes. A tenant can forge a
// report, and must not be able to make status too large to store.
const maxTenantReport = 128 << 10

func read[T any](r *composite.Request, report string) T {
	var content, none T
	configMap := r.Child(composite.ConfigMaps, r.Home(), report)
	if configMap == nil {
		return none
	}
	text := configMap.Data(ReportKey)
	tooLarge := r.Parent.GetNamespace() != "" && len(text) > maxTenantReport
	if tooLarge || json.Unmarshal([]byte(text), &content) != nil {
		return none
	}
	// A time such as the year 0 in an eastern zone can be read, but status could not hold it.
	if again, err := json.Marshal(content); err != nil || json.Unmarshal(again, new(T)) != nil {
		return none
	}
	return content
}

// Words returns what the worker said of a failure, or "".
func (a Account) Words(r *composite.Request, reason v1alpha1.Reason, job string) string {
	said := read[SharedReport](r, a.Report).LastFailure
	if said == nil || said.Reason != reason || len(said.Message) > 2*MaxWords {
		return ""
	}
	// A worker that was killed leaves no words, and an earlier one's would mislead.
	if reason == v1alpha1.ReasonWorkerFailed && said.Job != job {
		return ""
	}
	return composite.Printable(strings.TrimSpace(said.Message))
}

// outcome reports a failure, with the worker's own words if it left any.
func (t Template) outcome(r *composite.Request, failure Failure, job string) composite.Outcome {
	return withWords(failure.Outcome(r.Home(), job), t.Account.Words(r, failure.Reason, job))
}

func withWords(outcome composite.Outcome, words string) composite.Outcome {
	if words != "" {
		outcome.Message += "\nThe worker said: " + words
	}
	return outcome
}

// RecordFailure stores a failure unless a later one is stored. A worker's words can come after its Job's end.
func RecordFailure(record **v1alpha1.RunFailure, failure v1alpha1.RunFailure) {
	switch known := *record; {
	case known == nil || failure.Time.After(known.Time.Time):
		*record = &failure
	case failure.Time.Equal(&known.Time) && failure.Job == known.Job && known.Message == "":
		known.Message = failure.Message
	}
}
