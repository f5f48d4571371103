package hooks

import (
	"cmp"
	"context"
	"fmt"
)

// RunHook runs one hook as [Registry.Dispatch] would if there were no other,
// and waits for it even if it is async. An empty c.Kind is the hook's. If the
// hook is disabled or is not for this event, the result is [StatusSkipped] and
// says why. It is for trying a hook, not for guarding an action.
func (r *Registry) RunHook(ctx context.Context, id string, c *Context) (Result, error) {
	d, e, err := r.newTrial(ctx, id, c)
	if err != nil {
		return Result{}, err
	}
	tried := *e
	d.trial, tried.exec = true, e.direct()
	if why := d.whyNot(e); why != "" {
		tried.exec = skip(why)
		tried.always = true
		tried.parallel = false
		d.argsErr = nil
	}
	err = d.runEvent([]*entry{&tried})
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
