package policy

import (
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/state/digest"
)

// This file says what an ask about a script on disk is about. The person who answers
// sees the call and not the script, and the call stays the same when the script changes.

// placesCaught returns the first few lines of scripts on disk that the clause holds for.
func (c *clause) placesCaught(s *subject) (places []string) {
	if s.read == nil || !s.read.ReadsScripts() {
		return nil
	}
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

// alsoAt names the places besides the one that a cause ends in.
func alsoAt(cause string, places []string) string {
	others := slices.DeleteFunc(slices.Clone(places), func(at string) bool {
		return strings.HasSuffix(cause, " at "+at)
	})
	if len(others) == 0 {
		return ""
	}
	if len(places) > maxNamed {
		others[len(others)-1] = "more"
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
