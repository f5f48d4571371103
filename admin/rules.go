package admin

import (
	"slices"

	"github.com/hooks/hooks"
)

type ruleList struct {
	Packs []pack `json:"packs"`
	Rules []rule `json:"rules"` // those in force that come from no pack
	Gates []gate `json:"gates"` // those that are on
}

type gate struct {
	ID      string        `json:"id"`
	Default hooks.Verdict `json:"default"` // on a call that no rule settles
}

type pack struct {
	Name  string `json:"name"`
	About string `json:"about"`
	Rules []rule `json:"rules"`
}

type rule struct {
	hooks.Rule
	Gates []string `json:"gates"` // the ids of those that judge by it; none if it is off
	// Loosened holds, by the id of a gate, the exceptions that its config adds to a pack's rule.
	Loosened map[string][]string `json:"loosened,omitempty"`
}

func (h *handler) listRules(*request) (ruleList, error) {
	if _, err := h.reload(); err != nil {
		return ruleList{}, err
	}
	list, packed := ruleList{Rules: []rule{}, Gates: []gate{}}, map[string]*rule{}
	for _, p := range hooks.Packs() {
		rules := make([]rule, len(p.Rules))
		for i, r := range p.Rules {
			rules[i] = rule{Rule: r, Gates: []string{}, Loosened: map[string][]string{}}
			packed[r.ID] = &rules[i]
		}
		list.Packs = append(list.Packs, pack{p.Name, p.About, rules})
	}
	for _, info := range h.registry.List(hooks.KindPreTool) {
		if fallback := h.registry.DefaultVerdict(info.ID); fallback != hooks.VerdictNone {
			list.Gates = append(list.Gates, gate{ID: info.ID, Default: fallback})
		}
		for _, r := range h.registry.Rules(info.ID) {
			// A rule of the user's own may have the id of a pack's.
			p := packed[r.ID]
			isPacked := p != nil && p.If == r.If && p.Action == r.Action && p.Shadow == r.Shadow
			if isPacked && !slices.Contains(p.Gates, info.ID) {
				p.Gates = append(p.Gates, info.ID)
				if len(r.Except) > len(p.Except) {
					p.Loosened[info.ID] = h.masked(r).Except[len(p.Except):]
				}
			} else {
				list.Rules = append(list.Rules, rule{Rule: h.masked(r), Gates: []string{info.ID}})
			}
		}
	}
	return list, nil
}

func (h *handler) masked(r hooks.Rule) hooks.Rule {
	for _, s := range []*string{&r.ID, &r.If, &r.Where, &r.Reason} {
		*s = h.registry.Redact(*s)
	}
	for _, list := range [][]string{r.Or, r.Except} {
		for i := range list {
			list[i] = h.registry.Redact(list[i])
		}
	}
	return r
}
