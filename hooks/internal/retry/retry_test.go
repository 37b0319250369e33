package retry

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/wait"
)

var errBusy = errors.New("busy")

func isBusy(err error) bool { return errors.Is(err, errBusy) }

func TestWhileGoesOnAtTheLongestPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var seconds []float64
		err := While(t.Context(), wait.Backoff{Steps: 6, Duration: time.Second, Factor: 2, Cap: 4 * time.Second}, isBusy, func(context.Context) error {
			seconds = append(seconds, time.Since(start).Seconds())
			return errBusy
		})
		require.ErrorIs(t, err, errBusy)
		assert.Equal(t, []float64{0, 1, 3, 7, 11, 15}, seconds)
	})
}

func TestWhileNeverTakesAnEndedContextForSuccess(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := While(ctx, wait.Backoff{Steps: 3, Duration: time.Hour}, isBusy, func(context.Context) error {
		cancel()
		return errBusy
	})
	require.ErrorIs(t, err, errBusy)
	require.Error(t, While(ctx, wait.Backoff{Steps: 3}, isBusy, func(ctx context.Context) error { return ctx.Err() }))
}

func TestUntilLooksOnceMoreAfterTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		deadline := time.Now().Add(2500 * time.Millisecond)
		found, err := Until(t.Context(), deadline, time.Second, func() (bool, error) { return time.Now().After(deadline), nil })
		require.NoError(t, err)
		assert.True(t, found)

		found, err = Until(t.Context(), deadline, time.Second, func() (bool, error) { return false, nil })
		require.NoError(t, err)
		assert.False(t, found)
	})
}
