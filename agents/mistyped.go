package agents

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/config/jsonfile"
	"github.com/hooks/hooks/internal/policy"
)

// Claude Code takes a rule's pattern whole. The permission gate takes one that looks
// like a list for each of its items as well, and an item such as ** stops every call.

// checkedRule converts the rule at n, and gives notice if it is mistyped.
func (im *importer) checkedRule(l *layer, n *jsonfile.Node, text string, action hooks.Verdict) (hooks.Rule, error) {
	r, rules, err := im.compile(l, text, action)
	if err != nil || rules.Warnings() == nil {
		return r, err
	}
	warning := rules.Warnings()[0]
	if !im.stopsOrdinaryCalls(rules) {
		l.notice(n, "%v", warning)
		return r, nil
	}
	tool, _ := cutRule(text)
	isCommand := tool == "Bash" || tool == "PowerShell" // whose spaces are meant
	joined := strings.Join(strings.Fields(text), "")
	r, rules, err = im.compile(l, joined, action)
	if isCommand || err != nil || rules.Warnings() != nil || im.stopsOrdinaryCalls(rules) {
		return r, fmt.Errorf("it would stop ordinary calls, as %w", warning)
	}
	l.notice(n, "%s is read without its spaces, as %s: correct it there", text, joined)
	return r, nil
}

// compile returns the rule for one of Claude's, and a policy that has only that.
func (im *importer) compile(l *layer, text string, action hooks.Verdict) (hooks.Rule, *policy.Policy, error) {
	r, err := im.rule(l, text, action)
	if err != nil {
		return r, nil, err
	}
	spec := policy.Spec{Action: action, If: r.If, Or: r.Or, Where: r.Where}
	rules, err := policy.NewPolicy(policy.Config{Rules: []policy.Spec{spec}})
	return r, rules, err
}

// stopsOrdinaryCalls tries a policy on calls that no rule would single out.
func (im *importer) stopsOrdinaryCalls(rules *policy.Policy) bool {
	const command = `{"command":"ordinary"}`
	calls := []policy.Call{{Tool: "Bash", Args: command}, {Tool: "PowerShell", Args: command}}
	for _, path := range []string{"ordinary.file", "ordinary/ordinary.file", "~/ordinary.file"} {
		args := `{"file_path":"` + path + `"}`
		calls = append(calls, policy.Call{Tool: "Read", Args: args}, policy.Call{Tool: "Write", Args: args})
	}
	return slices.ContainsFunc(calls, func(c policy.Call) bool {
		c.Dir, c.Project = im.Project, im.Project
		decision := rules.Judge(c).Verdict
		return decision >= hooks.VerdictAsk
	})
}
