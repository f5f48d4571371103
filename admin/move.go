package admin

import (
	"net/http"
	"slices"

	"github.com/hooks/hooks"
)

type moveRequest struct {
	target
	Before string `json:"before"`
	After  string `json:"after"`
}

func (h *handler) moveHook(r *request) (hookList, error) {
	body, err := decode[moveRequest](r)
	if err != nil {
		return hookList{}, err
	}
	if (body.Before == "") == (body.After == "") {
		return hookList{}, badRequest(`give the id of another hook, as either "before" or "after"`)
	}
	moved, err := h.changeable(body.target)
	if err != nil {
		return hookList{}, err
	}
	line := slices.DeleteFunc(h.registry.List(moved.Kind), func(other hooks.Info) bool { return other.ID == moved.ID })
	at := slices.IndexFunc(line, func(other hooks.Info) bool { return other.ID == body.Before+body.After })
	if at < 0 {
		return hookList{}, badRequest("%.200q is not another %s hook", body.Before+body.After, moved.Kind)
	}
	if body.After != "" {
		at++
	}
	changes, err := place(slices.Insert(line, at, moved), at)
	if err == nil {
		err = h.registry.AdjustContext(r.Context(), body.Revision, changes...)
	}
	if err != nil {
		return hookList{}, err
	}
	return h.listHooks(r)
}

// place returns the orders that make the hooks of a kind run as in line, where the
// one at i has moved. If there is room, no other hook gets a new order.
func place(line []hooks.Info, i int) ([]hooks.Adjustment, error) {
	for _, later := range line[i:] {
		if later.Layer != "" {
			return nil, refuse(http.StatusForbidden, "%s cannot run before %s, which is in a higher layer",
				line[i].ID, later.ID)
		}
	}
	top := 0 // orders count only within a layer
	for j := range i {
		if line[j].Layer != "" {
			top = j + 1
		}
	}
	line, i = line[top:], i-top
	if changes := spread(line, i, i+1); changes != nil {
		return changes, nil
	}
	from, to := i, i+1
	for from > 0 && !line[from-1].Required {
		from--
	}
	for to < len(line) && !line[to].Required {
		to++
	}
	if changes := spread(line, from, to); changes != nil {
		return changes, nil
	}
	return nil, refuse(http.StatusForbidden, "the orders of the required hooks leave no room for %s there", line[i].ID)
}

// spread gives line[from:to] rising orders between those of its neighbours, or
// returns nil if there are too few.
func spread(line []hooks.Info, from, to int) (changes []hooks.Adjustment) {
	const usualStep = 10
	gaps := to - from + 1
	last := 0
	step := usualStep
	if from > 0 {
		last = line[from-1].Order
	}
	if to < len(line) {
		next := line[to].Order
		if from == 0 && next < gaps { // orders stay positive for as long as they can
			last = next - gaps*usualStep
		}
		step = min(usualStep, (next-last)/gaps)
	}
	for j := from; j < to && step > 0; j++ {
		last += step
		changes = append(changes, hooks.Adjustment{ID: line[j].ID, Order: new(last)})
	}
	return changes
}
