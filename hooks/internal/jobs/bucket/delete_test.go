package bucket

import (
	"net/http"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/task"
)

func startOwned(t *testing.T, objects int) *fake {
	t.Helper()
	f := startFake(t)
	f.exists, f.settings["tagging"] = true, tagged(owner)
	for i := range objects {
		f.objects = append(f.objects, strconv.Itoa(i))
	}
	return f
}

func TestDoubtDeletesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(*fake, *plan.Input)
		want    task.Failure
	}{
		"no tag":            {func(f *fake, _ *plan.Input) { delete(f.settings, "tagging") }, plan.Untagged},
		"another's tag":     {func(f *fake, _ *plan.Input) { f.settings["tagging"] = tagged("other") }, plan.OtherOwner},
		"no owner, no tag":  {func(f *fake, in *plan.Input) { in.Owner, f.settings["tagging"] = "", "" }, task.InvalidInput},
		"server lacks tags": {func(f *fake, _ *plan.Input) { f.refuse = refusing(501, "NotImplemented", "GET tagging") }, plan.Untagged},
		"tag unreadable":    {func(f *fake, _ *plan.Input) { f.refuse = refusing(403, "AccessDenied", "GET tagging") }, task.AccessDenied},
		"not empty":         {func(_ *fake, in *plan.Input) { in.DeleteObjects = false }, plan.NotEmpty},
		"cannot list": {func(f *fake, in *plan.Input) {
			in.DeleteObjects, f.refuse = false, refusing(403, "AccessDenied", "GET bucket")
		}, task.AccessDenied},
		"only old versions": {func(f *fake, in *plan.Input) {
			in.DeleteObjects, f.refuse = false, refusing(200, "", "GET bucket")
		}, plan.NotEmpty},
	} {
		t.Run(name, func(t *testing.T) {
			f, input := startOwned(t, 1), plan.Input{Owner: owner, DeleteObjects: true}
			c.arrange(f, &input)
			requireFailure(t, c.want, remove(t, input))
			assert.Empty(t, f.writes)
		})
	}
}

func TestObjectsGoInBatches(t *testing.T) {
	f := startOwned(t, 2500)
	require.NoError(t, remove(t, plan.Input{Owner: owner, DeleteObjects: true}))
	assert.Equal(t, []string{"POST delete", "POST delete", "POST delete", "DELETE bucket"}, f.writes)
	require.NoError(t, remove(t, plan.Input{Owner: owner}), "a second run finds nothing to do")
}

func TestServerWithoutVersionsIsEmptied(t *testing.T) {
	f := startOwned(t, 3)
	f.refuse = refusing(http.StatusNotImplemented, "NotImplemented", "GET versions", "GET uploads")
	require.NoError(t, remove(t, plan.Input{Owner: owner, DeleteObjects: true}))
	assert.False(t, f.exists)
}

func TestBusyWriterEndsTheDeletion(t *testing.T) {
	f := startOwned(t, 1)
	f.refuse = func(request string) (int, string) {
		if request == "POST delete" {
			f.objects = append(f.objects, "new")
		}
		return 0, ""
	}
	requireFailure(t, plan.NotEmpty, remove(t, plan.Input{Owner: owner, DeleteObjects: true}))
	assert.True(t, f.exists)
}
