package task

import (
	"errors"
	"fmt"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// Failure is one way in which a worker can fail. The worker exits with Code,
// and the parent's conditions then show Reason and Fix.
//
// Codes are an interface, so a worker's code never changes its meaning. All workers share 1 to 29. A
// worker's own are from 30 to 125, and need only differ from the others that it declares.
type Failure struct {
	Code   int32
	Reason v1alpha1.Reason
	// Fix is a sentence or two that say what went wrong and what to do.
	Fix    string
	Remedy Remedy
}

// Remedy says what ends a failure, and so whether the Job is retried.
type Remedy int

const (
	// ByWaiting failures may pass unaided: they are retried and do not stall.
	ByWaiting Remedy = iota
	// ByUser failures need a change outside the spec: they stall, and are retried.
	ByUser
	// BySpec failures stall until the spec or the run annotation changes.
	BySpec
)

// The failures that all workers share.
var (
	WorkerFailed = Failure{1, v1alpha1.ReasonWorkerFailed,
		"The worker failed or was stopped.", ByWaiting}
	InvalidInput = Failure{10, v1alpha1.ReasonInvalidInput,
		"The worker cannot use one of its inputs. Correct the one that its log names.", ByUser}
	Unreachable = Failure{11, v1alpha1.ReasonUnreachable,
		"The server does not answer. Check its address, and that it runs and can be reached from this namespace.", ByWaiting}
	InvalidCredentials = Failure{12, v1alpha1.ReasonInvalidCredentials,
		"The server does not accept the credentials. Correct them in the Secret.", ByUser}
	AccessDenied = Failure{13, v1alpha1.ReasonAccessDenied,
		"The worker lacks a right. Grant the one that its log names.", ByUser}
	UntrustedCertificate = Failure{14, v1alpha1.ReasonUntrustedCertificate,
		"The server's certificate is not trusted. Give its authority in caBundle, and use a host name that the certificate lists.", ByUser}
	NameTaken = Failure{15, v1alpha1.ReasonNameTaken,
		"The bucket name belongs to another account. Choose another name, or use that account's credentials.", ByUser}
	WrongRegion = Failure{16, v1alpha1.ReasonWrongRegion,
		"The bucket or the server is in another region. Set region to the one that the worker's log names.", ByUser}
	Unsupported = Failure{17, v1alpha1.ReasonUnsupported,
		"The server lacks a feature. Remove the setting that the worker's log names.", ByUser}
	Conflict = Failure{18, v1alpha1.ReasonConflict,
		"An object that is needed belongs to someone else. The worker's log names it.", ByUser}
	APIServerUnreachable = Failure{19, v1alpha1.ReasonAPIServerUnreachable,
		"The worker cannot reach the Kubernetes API server to report. If a NetworkPolicy selects its pod, allow that traffic.", ByUser}
	ParentChanged = Failure{20, v1alpha1.ReasonParentChanged,
		"The worker changed nothing, since the resource that it was started for is gone, or no longer wants this work.", ByWaiting}
)

var sharedFailures = []Failure{
	WorkerFailed, InvalidInput, Unreachable, InvalidCredentials, AccessDenied,
	UntrustedCertificate, NameTaken, WrongRegion, Unsupported, Conflict, APIServerUnreachable, ParentChanged,
}

// WithFix returns the same failure with advice that fits one parent.
func (f Failure) WithFix(format string, args ...any) Failure {
	f.Fix = fmt.Sprintf(format, args...)
	return f
}

// Errorf returns an error that ends a worker with this failure's exit code.
func (f Failure) Errorf(format string, args ...any) error {
	return &failedError{failure: f, cause: fmt.Errorf(format, args...)}
}

// FailureOf returns the outermost failure that err carries, or WorkerFailed.
func FailureOf(err error) Failure {
	if failed, ok := errors.AsType[*failedError](err); ok {
		return failed.failure
	}
	return WorkerFailed
}

type failedError struct {
	failure Failure
	cause   error
}

func (e *failedError) Error() string { return e.cause.Error() }
func (e *failedError) Unwrap() error { return e.cause }
