package hooks

import (
	"cmp"
	"fmt"

	"github.com/hooks/hooks/internal/text"
)

// checkApprovals finds the settings for approvals that cannot do what they say.
func (r *Registry) checkApprovals(s *snapshot) (problems []Problem) {
	keeping := s.approvals
	for _, e := range s.gates() {
		if e.policy == nil || r.approver != nil || keeping.on && keeping.from <= e.standing() {
			continue
		}
		for _, spec := range e.policy.Specs() {
			if spec.Approval != nil && !spec.Shadow {
				message := fmt.Sprintf(`nobody can give the "approval" of the rule %s, as its asks are not kept: `+
					`add "approvals": {} to its file`, cmp.Or(spec.ID, spec.If, spec.Where))
				problems = append(problems, Problem{HookID: e.ID, Message: s.redactor.String(message)})
			}
		}
	}
	if r.approvalWait > 0 && !keeping.on {
		problems = append(problems, Problem{
			Message: `WithApprovalWait has no effect, as no asks are kept: add WithApprovals, or "approvals": {}`,
		})
	}
	if holds := min(keeping.wait, keeping.life[s.ownRank()]); holds < keeping.longestWait {
		message := fmt.Sprintf(`calls wait for %s and not for %s, as "expire" or another layer's "wait" is shorter`,
			text.FormatDuration(holds), text.FormatDuration(keeping.longestWait))
		problems = append(problems, Problem{Message: message, Note: true})
	}
	return problems
}
