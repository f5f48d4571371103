package hooks

import (
	"slices"

	"github.com/hooks/hooks/internal/policy"
	"github.com/hooks/hooks/internal/state/limit"
)

// A Rule is a rule of the permission gate with its exceptions, its condition
// and its reason. It needs an Action, and If or Where.
type Rule struct {
	// ID names it in reasons and in [PermissionConfig.Off].
	ID string `json:"id,omitempty"`
	// Action is [VerdictDeny], [VerdictAsk] or [VerdictAllow].
	Action Verdict `json:"action"`

	// If is a rule as in [PermissionConfig.Deny]. Any of Or will do in its place.
	If string   `json:"if,omitempty"`
	Or []string `json:"or,omitempty"`
	// Except is tried on each effect that If matched. The rule holds unless
	// all are excepted.
	Except []string `json:"except,omitempty"`
	// Where is a condition in the language of github.com/expr-lang/expr, such as
	// "args.amount > 100". If it fails, on a missing key or a value of another
	// type, a deny or ask rule asks and an allow rule does not approve.
	Where string `json:"where,omitempty"`
	// Lenient passes over what merely could match, such as "cat *" where no such
	// file exists. The rules of the packs have it set.
	Lenient bool `json:"lenient,omitempty"`
	// Unvouched makes a deny or ask rule hold only for the targets of @send, @change
	// and @fetch that nobody has vouched for in the session: by naming them in a
	// [KindUserPrompt], through [ToolDeclaration.Vouches], or by approving a call.
	Unvouched bool `json:"unvouched,omitempty"`
	// IfLossy passes over a git restore, checkout, reset or clean that is certain to
	// lose no change and no commit.
	IfLossy bool `json:"if_lossy,omitempty"`

	// Limit makes a deny or ask rule hold only for the matching calls past it.
	Limit *Limit `json:"limit,omitempty"`
	// Shadow makes the rule decide nothing. What it would have decided is
	// recorded, as a [Result] with Shadow set.
	Shadow bool `json:"shadow,omitempty"`

	// Approval says who must approve what a rule asks about.
	Approval *Requirement `json:"approval,omitempty"`

	// Reason goes to the model, and should name the safer way.
	Reason string `json:"reason,omitempty"`
}

// A Limit is how many calls may match a [Rule] before it holds, or how much they may
// add up to. They are counted in the [Store], so across processes. A call that is
// stopped does not count. If the count cannot be read or saved, the gate has no verdict.
type Limit struct {
	Calls int `json:"calls,omitempty"`
	// Per is "session", or a duration such as "1h" or "7d". A duration is a window
	// that slides, and is one for all sessions.
	Per string `json:"per,omitempty"`
	// Same counts only identical calls in a row of one session, which ends loops.
	Same bool `json:"same,omitempty"`

	// Sum, in place of Calls, is a number of each call, such as "args.amount". The rule
	// holds for the call that would take the total past Max. A value that is negative,
	// or is no number, is undecidable as in [Rule.Where].
	Sum string  `json:"sum,omitempty"`
	Max float64 `json:"max,omitempty"`
}

func clonePtr[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}

func (r Rule) spec() policy.Spec {
	return policy.Spec{
		ID:        r.ID,
		Action:    r.Action,
		If:        r.If,
		Or:        slices.Clone(r.Or),
		Except:    slices.Clone(r.Except),
		Where:     r.Where,
		Lenient:   r.Lenient,
		Unvouched: r.Unvouched,
		IfLossy:   r.IfLossy,
		Limit:     (*limit.Spec)(clonePtr(r.Limit)),
		Shadow:    r.Shadow,
		Reason:    r.Reason,
		Approval:  r.Approval.spec(),
	}
}

func rulesOf(specs []policy.Spec) (rules []Rule) {
	for _, s := range specs {
		rules = append(rules, Rule{
			ID: s.ID, Action: s.Action, If: s.If, Or: slices.Clone(s.Or), Except: slices.Clone(s.Except),
			Where: s.Where, Lenient: s.Lenient, Unvouched: s.Unvouched, IfLossy: s.IfLossy,
			Limit: (*Limit)(clonePtr(s.Limit)), Shadow: s.Shadow, Reason: s.Reason, Approval: requirementOf(s.Approval),
		})
	}
	return rules
}

// A Pack is a built-in set of rules against one kind of danger.
type Pack struct {
	Name  string `json:"name"`
	About string `json:"about"`
	Rules []Rule `json:"rules"`
}

// Packs returns the packs that [PermissionConfig.Packs] can name. Their rules
// get better from release to release, and their ids stay.
func Packs() []Pack {
	var packs []Pack
	for _, p := range policy.Packs() {
		packs = append(packs, Pack{p.Name, p.About, rulesOf(p.Rules)})
	}
	return packs
}

// Rules returns the rules that the permission gate with that id now judges by, its
// packs' included: those that deny, then those that ask, then those that allow,
// then the shadows. The id is [BuiltinPermissions], with "@" and its name for a
// higher layer. There are none for another id, or for a gate that is switched off.
func (r *Registry) Rules(id string) []Rule {
	if e := r.load().byID[id]; e != nil && e.policy != nil && !e.Disabled {
		return rulesOf(e.policy.Specs())
	}
	return nil
}

// DefaultVerdict returns what the permission gate with that id makes of a call that no
// rule settles. It is [VerdictNone] where [Registry.Rules] knows no such gate.
func (r *Registry) DefaultVerdict(id string) Verdict {
	if e := r.load().byID[id]; e != nil && e.policy != nil && !e.Disabled {
		return e.policy.Default()
	}
	return VerdictNone
}
