package policy

import (
	"maps"
	"slices"

	"github.com/hooks/hooks/internal/verdict"
)

// windowsPack is read and tried only for a call that has to do with Windows, so that others
// do not pay for it. For that its rules all ask, and have no condition or limit.
const windowsPack = "windows"

// adjusts reports whether the config switches off or loosens a rule of a pack.
func (c Config) adjusts(pack string) bool {
	ids := slices.AppendSeq(slices.Clone(c.Off), maps.Keys(c.Except))
	return slices.ContainsFunc(ids, func(id string) bool { return standsFor(pack, id) })
}

// windowsRules returns those that are on and are not among the policy's clauses.
func (p *Policy) windowsRules() []*clause {
	if p.windows == nil {
		return nil
	}
	return p.windows.load().clauses
}

// asksFor returns the ask rules that s has to be tried against.
func (p *Policy) asksFor(s *subject) []*clause {
	if p.windows == nil || !s.mayBeOnWindows() {
		return p.clauses[verdict.Ask]
	}
	return slices.Concat(p.clauses[verdict.Ask], p.windowsRules())
}

func (s *subject) mayBeOnWindows() bool { return s.reading().OnWindows() || s.reading().Doubt != "" }
