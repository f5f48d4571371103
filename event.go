package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
)

// Dispatch runs the hooks for an event. The error is non-nil exactly when the
// action must not go ahead. A nil registry has no hooks.
func (r *Registry) Dispatch(ctx context.Context, c *Context) (Outcome, error) {
	if r == nil {
		return Outcome{}, nil
	}
	d, err := r.newDispatch(ctx, c)
	if err != nil {
		return refusal(err), err
	}
	hooks := d.snap.lookup(d.kind, c)
	if hooks == nil && r.recorders == nil && !kinds[d.kind].stops {
		return Outcome{}, nil
	}
	err = d.runEvent(hooks)
	return d.out, err
}

// RunHook runs one hook as [Registry.Dispatch] would if there were no other,
// and waits for it even if it is async. An empty c.Kind is the hook's. If the
// hook is disabled or is not for this event, the result is [StatusSkipped] and
// says why. It is for trying a hook, not for guarding an action.
func (r *Registry) RunHook(ctx context.Context, id string, c *Context) (Result, error) {
	d, e, err := r.newTrial(ctx, id, c)
	if err != nil {
		return Result{}, err
	}
	d.single = true
	if why := d.whyNot(e); why != "" {
		skipped := *e
		skipped.exec, skipped.always, skipped.parallel = skip(why), true, false
		e, d.argsErr = &skipped, nil
	}
	err = d.runEvent([]*entry{e})
	return d.out.Results[0], err
}

// Explain returns why the hook would be passed over for the event, or "" if
// it would run. It runs nothing.
func (r *Registry) Explain(id string, c *Context) (string, error) {
	d, e, err := r.newTrial(context.Background(), id, c)
	if err != nil {
		return "", err
	}
	return d.whyNot(e), nil
}

func refusal(err error) Outcome { return Outcome{Blocked: true, Reason: err.Error()} }

func (r *Registry) newTrial(ctx context.Context, id string, c *Context) (dispatch, *entry, error) {
	s, err := r.current(ctx)
	if err != nil {
		return dispatch{}, nil, err
	}
	e, err := s.find(id)
	if err != nil {
		return dispatch{}, nil, err
	}
	c = cmp.Or(c, &Context{})
	c.Kind = cmp.Or(c.Kind, e.Kind)
	d, err := r.newDispatch(ctx, c)
	if err == nil && c.Kind != e.Kind {
		err = fmt.Errorf("%s is a %s hook, and the event is %s", id, e.Kind, c.Kind)
	}
	if c.tool.present {
		d.argsErr = checkArgs(c.tool.args)
	}
	return d, e, err
}

func (r *Registry) newDispatch(ctx context.Context, c *Context) (dispatch, error) {
	s, err := r.current(ctx)
	if err != nil {
		return dispatch{}, err
	}
	if c == nil {
		return dispatch{}, errors.New("the event is nil")
	}
	kind, err := c.Kind.index()
	if err != nil {
		return dispatch{}, err
	}
	switch spec := &kinds[kind]; {
	case spec.needs && !c.tool.present:
		return dispatch{}, fmt.Errorf("%s needs a tool call: use DispatchTool, NewToolContext or NewResultContext", spec.Kind)
	case !spec.tool && c.tool.present:
		return dispatch{}, fmt.Errorf("%s takes no tool call", spec.Kind)
	default:
		c.Kind, c.Event = spec.Kind, cmp.Or(c.Event, string(spec.Kind))
	}
	return dispatch{ctx: ctx, r: r, snap: s, kind: kind, c: c}, nil
}

// runEvent runs a Context that came from the caller, who may be a runner that
// is still in the middle of answering through it.
func (d *dispatch) runEvent(hooks []*entry) error {
	c, outer, before := d.c, d.c.turn, d.c.tool
	defer func() {
		if c.turn = outer; outer.spec != nil && before.present {
			d.handBack(&before)
		}
	}()
	if !c.tool.present && c.Payload == nil {
		c.Payload = map[string]any{}
	} else if c.tool.present && !d.single {
		d.argsErr = checkArgs(c.tool.args)
	}
	d.out.Results = make([]Result, 0, len(hooks))
	d.clock.start(&d.r.epoch)
	return d.run(hooks)
}

// handBack makes what the hooks did to a runner's tool call that runner's own
// doing, so that its dispatch judges the change and neither drops nor trusts it.
func (d *dispatch) handBack(before *toolUse) {
	if d.c.tool = *before; d.rewriter != nil {
		_ = d.c.SetArgs(d.args) // a refusal takes away the runner's verdict
	}
	if d.replacements > 0 {
		_ = d.c.SetResult(d.result)
	}
}
