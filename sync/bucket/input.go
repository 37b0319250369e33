// Package bucket decides what a Bucket runs, and holds the input of its worker.
// Like all of sync, it does no I/O.
package bucket

// Input is what the worker needs beyond its environment. All of it is optional.
type Input struct {
	// Owner is the UID of the Bucket. A bucket that the worker creates is tagged with it.
	Owner string `json:"owner,omitempty"`
	// Region is where the bucket is, or is to be.
	Region string `json:"region,omitempty"`
	// Addressing is Auto, Path or VirtualHost.
	Addressing string `json:"addressing,omitempty"`
	// CAFile is the path of a mounted PEM file with authorities to trust.
	CAFile string `json:"caFile,omitempty"`
}
