package policy

import (
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/state/digest"
)

// This file says what an ask about a script on disk is about. The person who answers
// sees the call and not the script, and the call stays the same when the script changes.

// withScripts returns the reading of the call that has all its scripts on disk, or nil if it
// runs none. A lower layer may be the one that declares the command which runs them.
func (s *subject) withScripts() *subject {
	if s.read == nil && s.Widened == nil || !s.widest().reading().ReadsScripts() {
		return nil
	}
	return s.widest()
}

// placesCaught returns the first few lines of scripts on disk that the clause holds for.
func (c *clause) placesCaught(s *subject) (places []string) {
	note := func(at *shell.Place) {
		if len(places) <= maxNamed && !slices.Contains(places, at.String()) {
			places = append(places, at.String())
		}
	}
	for _, r := range c.rules {
		switch {
		case r.effect != nil:
			effects := s.effects().all
			for i := range effects {
				d := &effects[i]
				if d.Place != nil && r.effect.kinds&d.kind != 0 && c.catchPlaced(r.effect, s, d) == yes {
					note(d.Place)
				}
			}
		case !r.catchesAll() && (r.selects(s) || r.namesFamily(s)):
			commands := s.written().commands
			for i := range commands {
				cmd := &commands[i]
				if cmd.Place != nil && r.command.catches(cmd, commands) == yes && !c.commandExcepted(s, cmd) {
					note(cmd.Place)
				}
			}
		}
	}
	return places
}

// alsoAt names the places that the cause of a finding does not.
func (f *finding) alsoAt(places []string) string {
	others := slices.DeleteFunc(slices.Clone(places), func(at string) bool {
		return strings.HasSuffix(f.cause, " at "+at)
	})
	if len(others) == 0 || f.clause.Unvouched { // such a cause names each target
		return ""
	}
	if len(places) > maxNamed {
		others[len(others)-1] = "more"
	}
	if f.clause.limit != nil { // the cause is the limit, and names no command
		return ", at " + strings.Join(others, ", ")
	}
	return ", and also at " + strings.Join(others, ", ")
}

// scriptsDigest stands for all that the call's scripts do, on whichever lines. A command can
// change its meaning with any other, as with a cd or an export before it.
func (s *subject) scriptsDigest() string {
	var parts []string
	for _, e := range s.reading().Effects {
		if e.Place != nil {
			parts = append(parts, string(e.Kind), e.Target)
		}
	}
	return digest.Of(parts...)
}
