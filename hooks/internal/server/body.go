package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"golang.org/x/sync/semaphore"
)

// Together these bound the memory that requests can take, however many come and
// however slowly: maxInFlight small bodies, and large ones of maxBody in all.
const (
	maxBody      = 32 << 20
	smallBody    = 256 << 10
	maxInFlight  = 128
	maxComputing = 4
	// largeWait is how long a large body waits for its turn.
	largeWait = 3 * time.Second
)

var (
	errTooLarge = &refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over %d MiB", maxBody>>20)}
	errBusy     = &refusal{http.StatusTooManyRequests, "too many requests at once; try again"}
)

var smallBuffers = sync.Pool{New: func() any { return new([smallBody + 1]byte) }}

type bodies struct {
	inFlight, large *semaphore.Weighted
	// spare is the buffer of the last body over half the budget, of which there is only one
	// at a time. Taking it again keeps a run of them from outpacing the garbage collector.
	spare atomic.Pointer[weak.Pointer[[maxBody + 1]byte]]
}

func (b *bodies) largestBuffer() *[maxBody + 1]byte {
	if spare := b.spare.Swap(nil); spare != nil {
		if buffer := spare.Value(); buffer != nil {
			return buffer
		}
	}
	return new([maxBody + 1]byte)
}

func newBodies() *bodies {
	return &bodies{inFlight: semaphore.NewWeighted(maxInFlight), large: semaphore.NewWeighted(maxBody)}
}

// read returns a request's body, and the function to call when it is no longer needed.
func (b *bodies) read(r *http.Request) (body []byte, release func(), err error) {
	if r.ContentLength > maxBody {
		return nil, nil, errTooLarge
	}
	if !b.inFlight.TryAcquire(1) {
		return nil, nil, errBusy
	}
	var (
		held    int64
		largest *[maxBody + 1]byte
	)
	small := smallBuffers.Get().(*[smallBody + 1]byte)
	free := func() {
		smallBuffers.Put(small)
		if largest != nil {
			b.spare.Store(new(weak.Make(largest)))
		}
		b.large.Release(held)
		b.inFlight.Release(1)
	}
	defer func() {
		if err != nil {
			free()
		}
	}()

	size := r.ContentLength
	if size < 0 {
		size = maxBody
	}
	// A client must really send the small part before it gets a share of the large budget.
	body, err = fill(r.Body, small[:0])
	if err != nil || len(body) <= smallBody {
		return body, free, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), largeWait)
	defer cancel()
	if b.large.Acquire(ctx, size) != nil {
		return nil, nil, errBusy
	}
	held = size
	var buffer []byte
	if size > maxBody/2 {
		largest = b.largestBuffer()
		buffer = largest[:0]
	} else {
		buffer = make([]byte, 0, size+1)
	}
	if body, err = fill(r.Body, append(buffer, body...)); len(body) > maxBody {
		return nil, nil, errTooLarge
	}
	return body, free, err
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
