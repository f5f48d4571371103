package admin

import "slices"

// A User is who sent a request. Every user can see everything, and try calls.
type User struct {
	// Name is saved with all that the user does, in grants and in the audit trail.
	// It must not be empty.
	Name string
	// CanChange gives the user every [Right].
	CanChange bool
	// Rights holds what a user without CanChange may do.
	Rights []Right
	// Roles are for the rules that say who must approve: see [hooks.Requirement].
	Roles []string
}

// A Right lets a user make one kind of change.
type Right string

// The rights.
const (
	RightPolicy    Right = "policy"     // switch and move hooks
	RightAnswer    Right = "answer"     // answer asks, and revoke answers
	RightClearMark Right = "clear_mark" // clear a mark of a session
	RightUndo      Right = "undo"       // bring back the files that a call deleted or overwrote
)

// rights returns those that the user has.
func (u User) rights() []Right {
	all := []Right{RightPolicy, RightAnswer, RightClearMark, RightUndo}
	return slices.DeleteFunc(all, func(r Right) bool { return !u.has(r) })
}

func (u User) has(r Right) bool { return u.CanChange || slices.Contains(u.Rights, r) }
