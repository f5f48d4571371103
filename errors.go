package hooks

import (
	"errors"
)

// Errors to test for with [errors.Is].
var (
	// ErrBlocked matches every [*BlockedError]: the action did not happen.
	ErrBlocked = errors.New("blocked")
	// ErrNoVerdict matches a block by a hook that failed rather than decided,
	// or that could not be shown the arguments.
	ErrNoVerdict = errors.New("no verdict")
	// ErrNeedsApproval matches a block by an ask that nobody answered: there
	// was no approver, or it failed.
	ErrNeedsApproval = errors.New("needs approval")
	// ErrWithheld means that the tool ran, and its result must not be shown.
	// It never matches ErrBlocked, so that nobody retries a side effect.
	ErrWithheld = errors.New("the tool ran, but its result is withheld")
	// ErrNotFound means that no hook has the id.
	ErrNotFound = errors.New("no such hook")
	// ErrNoAsk means that no ask waits, or no answer holds, under the key.
	ErrNoAsk = errors.New("unknown key")
	// ErrBadAnswer means that an [Answer] does not fit its ask, which still waits.
	ErrBadAnswer = errors.New("the answer cannot be taken")
	// ErrCannotApprove means that a person's approval does not count towards the
	// [Requirement] of an ask, which still waits.
	ErrCannotApprove = errors.New("the approval does not count")
	// ErrStale means that the policy has changed since the caller saw it.
	ErrStale = errors.New("the policy has changed meanwhile")
	// ErrClosed means that the registry was closed, or failed to open.
	ErrClosed = errors.New("the hook registry is closed")
)

// A BlockedError says which hook kept an action from going ahead, and why.
// Its text is fit for the model: it is redacted and holds no command line.
type BlockedError struct {
	HookID string
	Reason string
	Key    string // of the ask, if that is kept: see [Registry.Answer]

	// HandedOver is set if the caller may put the ask to a person itself, and run the
	// call on a yes: see [ContextWithPrompting]. Its limits have counted it.
	HandedOver bool

	why   error // ErrNoVerdict, ErrNeedsApproval or nil
	cause error // a runner's or the approver's own error
}

func (e *BlockedError) Error() string { return "blocked by " + e.HookID + ": " + e.Reason }

// Is matches [ErrBlocked] and, where one applies, [ErrNoVerdict] or
// [ErrNeedsApproval].
func (e *BlockedError) Is(target error) bool {
	return target == ErrBlocked || e.why != nil && target == e.why
}

// Unwrap returns the error of the runner or approver that failed, if any.
func (e *BlockedError) Unwrap() error { return e.cause }

// A withheldError is a block that came after the tool had run. It hides the
// block's cause, which might match ErrBlocked.
type withheldError struct{ block *BlockedError }

func (e withheldError) Error() string {
	return ErrWithheld.Error() + " by " + e.block.HookID + ": " + e.block.Reason
}

func (e withheldError) Is(target error) bool {
	return target == ErrWithheld || target != ErrBlocked && e.block.Is(target)
}
