package admin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hooks/hooks"
)

// maxReason is the length of the longest reason for an answer, in characters.
const maxReason = 2000

// checkKey wants a whole key. The registry would take its first digits, which by
// now may be those of another call.
func checkKey(key string) error {
	if len(key) < 32 || strings.Trim(key, "0123456789abcdef") != "" {
		return badRequest(`give the whole "key", as api/approvals lists it`)
	}
	return nil
}

// An answerRequest has no name and no roles. Those are the host's to give.
type answerRequest struct {
	Key      string          `json:"key"`
	Approved *bool           `json:"approved"`
	For      hooks.Span      `json:"for"`
	Reason   string          `json:"reason"`
	Args     json.RawMessage `json:"args"`
}

func (h *handler) answer(r *request) (ask, error) {
	body, err := decode[answerRequest](r)
	switch err = cmp.Or(err, checkKey(body.Key)); {
	case err != nil:
		return ask{}, err
	case body.Approved == nil:
		return ask{}, badRequest(`give "approved", as true or false`)
	case utf8.RuneCountInString(body.Reason) > maxReason:
		return ask{}, badRequest("the reason is longer than %d characters", maxReason)
	}
	k, err := h.registry.Answer(r.Context(), body.Key, hooks.Answer{
		Approved: *body.Approved,
		By:       r.user.Name,
		Roles:    r.user.Roles,
		Reason:   body.Reason,
		For:      body.For,
		Args:     body.Args,
	})
	if errors.Is(err, hooks.ErrNoAsk) {
		err = fmt.Errorf("the ask no longer waits: it has been answered, or has expired (%w)", err)
	}
	return askOf(k), err
}

type revokeRequest struct {
	Key  string    `json:"key"`
	Time time.Time `json:"time"` // tells the answer from a later one to the same ask
}

type revocation struct {
	ask
	Remaining []ask `json:"remaining"` // the answers that still cover its call
}

func (h *handler) revoke(r *request) (revocation, error) {
	body, err := decode[revokeRequest](r)
	if err = cmp.Or(err, checkKey(body.Key)); err != nil {
		return revocation{}, err
	}
	if body.Time.IsZero() {
		return revocation{}, badRequest(`give the "time" of the answer, as api/approvals lists it`)
	}
	grants, unread := h.registry.Grants(r.Context())
	isSeen := func(k hooks.KeptAsk) bool { return k.Key == body.Key && k.Time.Equal(body.Time) }
	if !slices.ContainsFunc(grants, isSeen) {
		return revocation{}, cmp.Or(unread,
			fmt.Errorf("the answer no longer holds: it has been used, revoked or replaced, or has expired (%w)",
				hooks.ErrNoAsk))
	}
	revoked, err := h.registry.Revoke(r.Context(), body.Key)
	if err != nil {
		return revocation{}, err
	}
	left, _ := h.registry.Grants(r.Context()) // one that cannot be read grants nothing
	return revocation{ask: askOf(revoked), Remaining: stillCovering(revoked, left)}, nil
}

// stillCovering returns the grants that answer a call which the revoked one has answered.
func stillCovering(revoked hooks.KeptAsk, grants []hooks.KeptAsk) []ask {
	holdsFor := func(k hooks.KeptAsk, span hooks.Span) bool { return k.Answer != nil && k.Answer.For == span }
	var answeredRules []string
	for _, k := range grants {
		if holdsFor(k, hooks.ForRule) {
			answeredRules = append(answeredRules, k.RuleKeys...)
		}
	}
	covering := []ask{}
	for _, k := range grants {
		anySession := holdsFor(k, hooks.ForAlways) || holdsFor(revoked, hooks.ForAlways)
		sameCall := k.Key == revoked.Key || anySession && k.AlwaysKey == revoked.AlwaysKey
		byItsRules := holdsFor(k, hooks.ForRule) && isSubset(revoked.RuleKeys, answeredRules) &&
			slices.ContainsFunc(k.RuleKeys, func(key string) bool { return slices.Contains(revoked.RuleKeys, key) })
		underRevokedRules := holdsFor(revoked, hooks.ForRule) && k.RuleKeys != nil &&
			isSubset(k.RuleKeys, revoked.RuleKeys)
		if k.Answer != nil && (sameCall || byItsRules || underRevokedRules) {
			covering = append(covering, askOf(k))
		}
	}
	return covering
}

func isSubset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(s string) bool { return !slices.Contains(all, s) })
}
