package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"
)

// answering makes a Bucket that was Ready show a new status once its run annotation is set.
func answering(t *testing.T, handled bool, ready, reason string) *apiServer {
	runInterval = time.Millisecond
	s := failingBucket(t)
	s.patched = func(patch gjson.Result) {
		bucket, value := s.objects[s.find("Bucket", "harbor")], patch.Get(`metadata.annotations.davit\.dev/run`).Str
		bucket.SetAnnotations(map[string]string{"davit.dev/run": value})
		if !handled {
			value = "the run before"
		}
		bucket.Object["status"] = gjson.Parse(fmt.Sprintf(
			`{"observedGeneration": 1, "lastHandledRun": %q, "conditions": [{"type": "Ready", "status": %q, "reason": %q, "message": "As it is."}]}`,
			value, ready, reason)).Value()
	}
	return s
}

func TestRunExitsWithTheResultOfItsRun(t *testing.T) {
	for name, c := range map[string]struct {
		handled       bool
		ready, reason string
		code          int
		want          string
	}{
		"it succeeds":                    {true, "True", "Ready", 0, "Ready: As it is."},
		"it fails":                       {true, "False", "AccessDenied", 1, "the run ended with AccessDenied"},
		"the spec is refused":            {false, "False", "InvalidSpec", 1, "cannot start because of InvalidSpec"},
		"what it needs is missing":       {false, "False", "ExportNotFound", 1, "cannot start because of ExportNotFound"},
		"Ready is from the run before":   {false, "True", "Ready", 1, "the run has not ended after 1s"},
		"a failure from the run before":  {false, "False", "AccessDenied", 1, "the run has not ended after 1s"},
		"what the run changed rolls out": {true, "False", "Progressing", 1, "the run has not ended after 1s"},
	} {
		t.Run(name, func(t *testing.T) {
			timeout := "1m"
			if strings.HasSuffix(c.want, "1s") {
				timeout = "1s"
			}
			out := answering(t, c.handled, c.ready, c.reason).run("run", "bucket/harbor", "--timeout", timeout)
			assert.Equal(t, c.code, out.code)
			assert.Contains(t, out.stdout+out.stderr, c.want)
		})
	}
}

func TestRunExplainsWrongUse(t *testing.T) {
	s := failingBucket(t)
	for arg, want := range map[string]string{
		"buckets":         "name one resource",
		"bucketclasses/a": "a BucketClass has no Job to run",
		"buckets/absent":  "could not find",
	} {
		out := s.run("run", arg)
		assert.Equal(t, 1, out.code, arg)
		assert.Contains(t, out.stderr, want, arg)
	}
}
