package admin

import "slices"

// A User is who sent a request. Every user can see everything, and try calls.
type User struct {
	// Name is saved with all that the user does, in grants and in the audit trail.
	// It must not be empty.
	Name string
	// CanChange gives [RightPolicy] and [RightAnswer], and no other right.
	CanChange bool
	// Rights holds what else the user may do.
	Rights []Right
	// Roles are for the rules that say who must approve: see [hooks.Requirement].
	Roles []string
}

// A Right lets a user do one thing that not every user may.
type Right string

// The rights. The last two reach the files of the host's machine.
const (
	RightPolicy    Right = "policy"     // switch and move hooks
	RightAnswer    Right = "answer"     // answer asks, and revoke answers
	RightClearMark Right = "clear_mark" // clear a mark of a session
	RightUndo      Right = "undo"       // bring back the files that a call deleted or overwrote
	RightReadFiles Right = "read_files" // see what the rules find on disk when a call is tried
)

// AllRights returns every right, for a user who could do as much at the host's own terminal.
func AllRights() []Right {
	return []Right{RightPolicy, RightAnswer, RightClearMark, RightUndo, RightReadFiles}
}

// rights returns those that the user has.
func (u User) rights() []Right {
	return slices.DeleteFunc(AllRights(), func(r Right) bool { return !u.has(r) })
}

func (u User) has(r Right) bool {
	return slices.Contains(u.Rights, r) || u.CanChange && (r == RightPolicy || r == RightAnswer)
}
