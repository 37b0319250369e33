package order

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"time"
)

// PendingEntry is the entry of the ConfigMap that holds a Pending.
const PendingEntry = "pending.json"

// maxPlan bounds what a stored plan may expand to.
const maxPlan = 64 << 20

// Pending is a plan as it is stored while a recovery goes on.
type Pending struct {
	// Progress is when an Application last came back.
	Progress time.Time `json:"progress,omitzero"`
	// Packed is the plan, compressed so that tens of thousands of steps fit a ConfigMap.
	Packed []byte `json:"plan"`
}

// Pack stores a plan.
func (p *Pending) Pack(plan Plan) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_ = errors.Join(json.NewEncoder(writer).Encode(plan), writer.Close()) // A plan always encodes, and a buffer takes all.
	p.Packed = packed.Bytes()
}

// Plan returns the stored plan.
func (p *Pending) Plan() (plan Plan, err error) {
	reader, err := gzip.NewReader(bytes.NewReader(p.Packed))
	if err == nil {
		err = json.NewDecoder(io.LimitReader(reader, maxPlan)).Decode(&plan)
	}
	return plan, err
}
