package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/policy"
	"github.com/hooks/hooks/internal/state/digest"
)

// A Requirement says who must approve what a [Rule] asks about. Only people can meet
// it, through [Registry.Answer] or the approver: no hook does, and no agent's own
// prompt. Anybody may refuse, and one refusal settles the ask.
//
// Names and roles are as true as the host's sign-in. Their case does not count, and an
// address is the same person as its part before the @.
type Requirement struct {
	// Count is how many different people must approve the same arguments. It is 1 by default.
	Count int `json:"count,omitempty"`
	// Roles, if set, holds those of which each of them must have one.
	Roles []string `json:"roles,omitempty"`
	// NotSelf leaves out the person whose address is the call's [Scope.UserEmail]. A call
	// that has none is blocked.
	NotSelf bool `json:"not_self,omitempty"`
	// For, if set, holds the spans that they may approve for, beside [ForOnce].
	For []Span `json:"for,omitempty"`
}

func (r *Requirement) spec() *policy.Requirement {
	if r == nil {
		return nil
	}
	spans := convertAll[string](r.For)
	return &policy.Requirement{Count: r.Count, Roles: slices.Clone(r.Roles), NotSelf: r.NotSelf, For: spans}
}

func requirementOf(r *policy.Requirement) *Requirement {
	if r == nil {
		return nil
	}
	return &Requirement{Count: r.Count, Roles: slices.Clone(r.Roles), NotSelf: r.NotSelf, For: convertAll[Span](r.For)}
}

func convertAll[To, From ~string](list []From) []To {
	if list == nil {
		return nil
	}
	converted := make([]To, len(list))
	for i, s := range list {
		converted[i] = To(s)
	}
	return converted
}

// String says who is needed, as in "2 people with the role finance, other than the requester".
func (r Requirement) String() string {
	who := "1 person"
	if r.Count > 1 {
		who = fmt.Sprintf("%d people", r.Count)
	}
	if len(r.Roles) > 0 {
		who += " with the role " + strings.Join(r.Roles, " or ")
	}
	if r.NotSelf {
		who += ", other than the requester"
	}
	return who
}

// A Vote is one person's approval of an ask that has a [Requirement].
type Vote struct {
	By     string          `json:"by,omitempty"`
	Roles  []string        `json:"roles,omitempty"` // of the person's, those that the ask names
	Reason string          `json:"reason,omitempty"`
	For    Span            `json:"for"`
	Args   json.RawMessage `json:"args,omitempty"` // as in [Answer]
	Time   time.Time       `json:"time"`

	// Person is a digest of the name, which tells people apart even where By is masked.
	Person string `json:"person,omitempty"`
	// Login is the same for the part before the @, if the name is an address.
	Login string `json:"login,omitempty"`
}

// isBySamePerson knows that the page may name a person by an address, and the command by a login name.
func (v Vote) isBySamePerson(other Vote) bool {
	return v.Person == other.Person ||
		v.Login != "" && v.Login == other.Person ||
		other.Login != "" && other.Login == v.Person
}

func (v Vote) answer() *Answer {
	return &Answer{Approved: true, By: v.By, Roles: v.Roles, Reason: v.Reason, For: v.For, Args: v.Args}
}

// maxVotes bounds those of one ask. They can be many only if people differ on its arguments.
const maxVotes = 64

// personOf returns what stands for a person in the ask with that key, or "" for no name.
func personOf(key, name string) string {
	if _, address, found := strings.Cut(name, "<"); found { // as in "Kim <kim@acme.example>"
		name, _, _ = strings.Cut(address, ">")
	}
	name = strings.ToLower(strings.TrimSpace(name))
	if name == "" {
		return ""
	}
	return digest.Of(key, name)
}

// loginOf is like personOf for the login name, which as a rule is the first part of an
// address. It returns "" for a name that is no address.
func loginOf(key, name string) string {
	login, _, isAddress := strings.Cut(name, "@")
	if !isAddress {
		return ""
	}
	return personOf(key, login)
}

// requesterOf returns what [KeptAsk.Requester] has for a call's user.
func requesterOf(key, email string) []string {
	names := []string{personOf(key, email), loginOf(key, email)}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// mayBeRequesters reports whether the vote is that of the call's own user, or that user is unknown.
func (k KeptAsk) mayBeRequesters(v Vote) bool {
	switch len(k.Requester) {
	case 0:
		return true
	case 1:
		return v.isBySamePerson(Vote{Person: k.Requester[0]})
	}
	return v.isBySamePerson(Vote{Person: k.Requester[0], Login: k.Requester[1]})
}

// checkRequester fails if a rule leaves out the call's own user, and the call does not say who that is.
func (q *question) checkRequester() error {
	for _, a := range q.Asks {
		if a.Approval != nil && a.Approval.NotSelf && personOf(q.Key, q.Call.UserEmail) == "" {
			return fmt.Errorf(`the rule %s needs the approval of somebody other than the requester, and the call `+
				`has no user_email: the host must set one, or the operator take "not_self" out`, a.Rule)
		}
	}
	return nil
}

func hasRequirement(asks []Ask) bool {
	return slices.ContainsFunc(asks, func(a Ask) bool { return a.Approval != nil })
}

// Spans returns those that the ask can be approved for, the shortest first.
func (k KeptAsk) Spans() []Span {
	return slices.DeleteFunc([]Span{ForOnce, ForSession, ForRule, ForAlways}, func(span Span) bool {
		needsSession := span == ForSession || span == ForRule
		return needsSession && k.SessionID == "" || k.checkSpan(span) != nil
	})
}

func (k KeptAsk) checkSpan(span Span) error {
	if span == ForRule && k.RuleKeys == nil {
		return errors.New("an earlier release kept this ask, so it cannot be answered for its rule")
	}
	for _, a := range k.Asks {
		if r := a.Approval; r != nil && r.For != nil && span != ForOnce && !slices.Contains(r.For, span) {
			allowed := slices.Compact(append([]Span{ForOnce}, r.For...))
			return fmt.Errorf("the rule %s can be approved for %s, and not for %s",
				a.Rule, strings.Join(convertAll[string](allowed), " or "), span)
		}
	}
	return nil
}

// Needs returns the asks whose [Requirement] is not met yet, each with the number of
// people who are still needed as its Count. They must approve the arguments that the
// latest of the Votes has approved.
func (k KeptAsk) Needs() []Ask {
	switch {
	case k.Answer != nil:
		return nil
	case len(k.Votes) == 0:
		return k.needsBeside(nil)
	}
	return k.needsBeside(k.votesFor(k.Votes[len(k.Votes)-1].Args))
}

func (k KeptAsk) votesFor(args json.RawMessage) []Vote {
	wanted := digest.Canonical(string(args))
	return slices.DeleteFunc(slices.Clone(k.Votes), func(v Vote) bool {
		return digest.Canonical(string(v.Args)) != wanted
	})
}

func (k KeptAsk) needsBeside(votes []Vote) (needs []Ask) {
	for _, a := range k.Asks {
		if a.Approval == nil {
			continue
		}
		left := *a.Approval
		left.Count = max(left.Count, 1)
		for _, v := range votes {
			if k.whyNotCounted(v, a) == nil {
				left.Count--
			}
		}
		if left.Count > 0 {
			a.Approval = &left
			needs = append(needs, a)
		}
	}
	return needs
}

// whyNotCounted returns nil if the vote counts for the requirement of a.
func (k KeptAsk) whyNotCounted(v Vote, a Ask) error {
	r := a.Approval
	switch {
	case v.Person == "" && (r.Count > 1 || r.NotSelf):
		return fmt.Errorf("the rule %s needs to know who approves: give a name", a.Rule)
	case r.NotSelf && k.mayBeRequesters(v):
		return fmt.Errorf("the call is made for %s, and the rule %s needs somebody else to approve it", v.By, a.Rule)
	case r.Roles != nil && sharedRoles(r.Roles, v.Roles) == nil:
		return fmt.Errorf("the rule %s needs the role %s", a.Rule, strings.Join(r.Roles, " or "))
	}
	return nil
}

// sharedRoles returns those of the wanted roles that are among the held ones.
func sharedRoles(wanted, held []string) (shared []string) {
	for _, role := range wanted {
		isIt := func(other string) bool { return strings.EqualFold(strings.TrimSpace(role), strings.TrimSpace(other)) }
		if slices.ContainsFunc(held, isIt) && !slices.ContainsFunc(shared, isIt) {
			shared = append(shared, role)
		}
	}
	return shared
}

// withVote returns the ask with one more approval, and with its answer if that was
// the last that it needed. The vote takes the place of an earlier one of that person.
func (k KeptAsk) withVote(v Vote) (KeptAsk, error) {
	var named []string
	for _, a := range k.Asks {
		if a.Approval != nil {
			named = append(named, a.Approval.Roles...)
		}
	}
	claimed := v.Roles
	v.Roles = sharedRoles(named, claimed)

	agreeing := k.votesFor(v.Args)
	needs := k.needsBeside(agreeing)
	agreeing = append(slices.DeleteFunc(agreeing, v.isBySamePerson), v)
	left := k.needsBeside(agreeing)
	if peopleIn(left) >= peopleIn(needs) {
		return k, fmt.Errorf("%w: %w", ErrCannotApprove, k.whyUseless(v, claimed, needs))
	}
	k.Votes = append(slices.DeleteFunc(slices.Clone(k.Votes), v.isBySamePerson), v)
	if len(k.Votes) > maxVotes && left != nil {
		return k, fmt.Errorf("%w: %d people have approved different arguments: agree on some, or reject the call",
			ErrBadAnswer, maxVotes)
	}
	if left == nil {
		k.Answer = v.answer()
		for _, each := range agreeing {
			each.Args = nil // the answer has them
			k.Answer.Votes = append(k.Answer.Votes, each)
			k.Answer.For = shorter(k.Answer.For, each.For)
		}
	}
	return k, nil
}

// whyUseless explains a vote that meets none of the needs.
func (k KeptAsk) whyUseless(v Vote, claimed []string, needs []Ask) error {
	if len(needs) == 0 { // only a record that was edited by hand has its votes and no answer
		return errors.New("the ask is damaged: reject it")
	}
	err := k.whyNotCounted(v, needs[0])
	switch {
	case err == nil:
		name := cmp.Or(v.By, "somebody")
		return fmt.Errorf("%s has approved already, and the call still needs %s", name, whoIsNeeded(needs))
	case claimed != nil && v.Roles == nil && needs[0].Approval.Roles != nil:
		return fmt.Errorf("%w (the ask knows no role %.80q)", err, strings.Join(claimed, ", "))
	}
	return err
}

func peopleIn(needs []Ask) (n int) {
	for _, a := range needs {
		n += a.Approval.Count
	}
	return n
}

// whoIsNeeded describes the people that the needs ask for.
func whoIsNeeded(needs []Ask) string {
	var groups []string
	for _, a := range needs {
		groups = append(groups, a.Approval.String())
	}
	return strings.Join(slices.Compact(groups), ", and ")
}

// shorter returns the longest span that lies within both.
func shorter(a, b Span) Span {
	switch {
	case a == b:
		return a
	case a == ForOnce || b == ForOnce:
		return ForOnce
	}
	return ForSession
}
