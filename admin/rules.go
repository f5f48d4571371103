package admin

import (
	"slices"

	"github.com/hooks/hooks"
)

type ruleList struct {
	Packs []pack `json:"packs"`
	Rules []rule `json:"rules"` // those in force that come from no pack
}

type pack struct {
	Name  string `json:"name"`
	About string `json:"about"`
	Rules []rule `json:"rules"`
}

type rule struct {
	hooks.Rule
	Gates []string `json:"gates"` // the ids of those that judge by it; none if it is off
}

func (h *handler) listRules(*request) (ruleList, error) {
	if _, err := h.reload(); err != nil {
		return ruleList{}, err
	}
	list, packed := ruleList{Rules: []rule{}}, map[string]*rule{}
	for _, p := range hooks.Packs() {
		rules := make([]rule, len(p.Rules))
		for i, r := range p.Rules {
			rules[i], packed[r.ID] = rule{r, []string{}}, &rules[i]
		}
		list.Packs = append(list.Packs, pack{p.Name, p.About, rules})
	}
	for _, gate := range h.registry.List(hooks.KindPreTool) {
		for _, r := range h.registry.Rules(gate.ID) {
			// A rule of the user's own may have the id of a pack's.
			p := packed[r.ID]
			isPacked := p != nil && p.If == r.If && p.Action == r.Action && p.Shadow == r.Shadow
			if isPacked && !slices.Contains(p.Gates, gate.ID) {
				p.Gates = append(p.Gates, gate.ID)
			} else {
				list.Rules = append(list.Rules, rule{h.masked(r), []string{gate.ID}})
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
