package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime/debug"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/davit-dev/davit/sync/composite"
)

// Together these bound the memory that requests can take, however many come and
// however slowly: maxInFlight small bodies, and large ones of maxBody in all.
const (
	maxBody   = 32 << 20
	smallBody = 256 << 10
	// untrimmedBody is too small to break a limit of the request's reader.
	untrimmedBody = 1 << 20
	maxInFlight   = 128
	maxComputing  = 4
	// largeWait is how long a large body waits for its turn.
	largeWait = 3 * time.Second
)

var (
	errTooLarge = &refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over %d MiB", maxBody>>20)}
	errBusy     = &refusal{http.StatusTooManyRequests, "too many requests at once; try again"}
)

type bodies struct{ inFlight, large *semaphore.Weighted }

func newBodies() *bodies {
	return &bodies{inFlight: semaphore.NewWeighted(maxInFlight), large: semaphore.NewWeighted(maxBody)}
}

// trimmer copies what matters of a body into a buffer, as composite.Controller.Trim does.
type trimmer func(body io.Reader, buffer []byte) ([]byte, error)

// use calls answer with a request's body, once there is room for it. If trim is set, a large body may have any length.
func (b *bodies) use(r *http.Request, trim trimmer, answer func(body []byte) error) error {
	if r.ContentLength > maxBody && trim == nil {
		return errTooLarge
	}
	if !b.inFlight.TryAcquire(1) {
		return errBusy
	}
	defer b.inFlight.Release(1)
	size := r.ContentLength
	if size < 0 || size > maxBody {
		size = maxBody
	}

	// A client must really send the small part before it gets a share of the large budget.
	body, err := fill(r.Body, make([]byte, 0, min(size, smallBody)+1))
	if err != nil {
		return err
	}
	if len(body) <= smallBody {
		return answer(body)
	}
	ctx, cancel := context.WithTimeout(r.Context(), largeWait)
	defer cancel()
	if b.large.Acquire(ctx, size) != nil {
		return errBusy
	}
	defer b.large.Release(size)
	if size > maxBody/4 {
		// A run of such bodies would outpace the garbage collector.
		defer debug.FreeOSMemory()
	}
	if buffer := make([]byte, 0, size+1); trim != nil && size > untrimmedBody {
		body, err = trim(io.MultiReader(bytes.NewReader(body), r.Body), buffer)
	} else {
		body, err = fill(r.Body, append(buffer, body...))
	}
	switch {
	case len(body) > maxBody, errors.Is(err, composite.ErrTooLarge):
		return errTooLarge
	case err != nil:
		return err
	}
	return answer(body)
}

// fill reads until the buffer is full or the body ends.
func fill(body io.Reader, buffer []byte) ([]byte, error) {
	for len(buffer) < cap(buffer) {
		n, err := body.Read(buffer[len(buffer):cap(buffer)])
		buffer = buffer[:len(buffer)+n]
		switch {
		case errors.Is(err, io.EOF):
			return buffer, nil
		case errors.Is(err, os.ErrDeadlineExceeded):
			return nil, &refusal{http.StatusRequestTimeout, "the body did not arrive in time"}
		case err != nil:
			return nil, &refusal{http.StatusBadRequest, "the body is truncated"}
		}
	}
	return buffer, nil
}
