package agents

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
)

// A step is one event of a fixture's session. One with a tool and no kind is a whole call:
// if it goes ahead, it ends with the step's result or error.
type step struct {
	fixture
	Prompt  string `json:"prompt,omitempty"`  // short for a user_prompt with that text
	Approve bool   `json:"approve,omitempty"` // a person says yes to its ask
}

// runSteps takes the steps of f through r, in a session of their own unless f names one.
func (rp *Replayed) runSteps(ctx context.Context, r *hooks.Registry, f fixture, here places) error {
	switch {
	case len(f.Steps) == 0:
		return errors.New(`"steps" is empty`)
	case f.Kind != "" || f.Tool != "" || f.Agent != "" || f.Outcome != nil:
		return errors.New(`with "steps", the event and its "outcome" belong in each step`)
	}
	f.SessionID = cmp.Or(f.SessionID, "fixture-"+rand.Text())
	for i, s := range f.Steps {
		node, number := rp.doc.Root.Get("steps").Items[i], strconv.Itoa(i+1)
		if err := cmp.Or(checkEvent(node), s.complete(&f)); err != nil {
			return fmt.Errorf("step %s: %w", number, err)
		}
		got, out, err := s.run(ctx, r, "step-"+number)
		if err != nil {
			return fmt.Errorf("step %s: %w", number, err)
		}
		rp.Outcome = out
		if s.Tool == "" && s.Outcome == nil {
			s.Outcome = &answer{Verdict: hooks.VerdictPass}
		}
		changes, err := rp.check(r, &s.fixture, node, got, here)
		if err != nil {
			return err
		}
		for _, change := range changes {
			rp.Changes = append(rp.Changes, "step "+number+": "+change)
		}
	}
	return nil
}

// complete fills in what the step leaves to its fixture.
func (s *step) complete(f *fixture) error {
	switch {
	case s.Steps != nil || s.Agent != "":
		return errors.New(`a step has neither "steps" nor an "agent"`)
	case s.Prompt != "" && (s.Tool != "" || s.Kind != "" || s.Payload != nil):
		return errors.New(`a "prompt" is a step of its own`)
	case s.Prompt != "":
		s.Kind, s.Payload = hooks.KindUserPrompt, []byte(`{"prompt":`+rawjson.Quote(s.Prompt)+"}")
	}
	s.SessionID = cmp.Or(s.SessionID, f.SessionID)
	s.AgentID = cmp.Or(s.AgentID, f.AgentID)
	s.UserEmail = cmp.Or(s.UserEmail, f.UserEmail)
	s.WorkspaceID = cmp.Or(s.WorkspaceID, f.WorkspaceID)
	s.Cwd = cmp.Or(s.Cwd, f.Cwd)
	s.Project = cmp.Or(s.Project, f.Project)
	s.Attributes = cmp.Or(s.Attributes, f.Attributes)
	return nil
}

// run returns the answer to the step, with what became of the result if it is a whole call.
func (s *step) run(ctx context.Context, r *hooks.Registry, callID string) (answer, hooks.Outcome, error) {
	isWhole := s.Kind == "" && s.Tool != ""
	c, _, err := s.call(r)
	if err != nil {
		return answer{}, hooks.Outcome{}, err
	}
	c.tool.ID = callID
	if s.Approve {
		ctx = hooks.ContextWithPrompting(ctx, func() hooks.Prompting { return hooks.PromptsAlways })
	}
	before, out, err := c.dispatch(ctx, r)
	if _, question, isKept := strings.Cut(before.Reason, " this call again: "); isKept && before.kept {
		before.Reason = question // the key before it is another in each run
	}
	if err != nil || !isWhole || before.blocked() && !before.handedOver {
		return before, out, err
	}

	c.kind, c.tool.Args = hooks.KindPostTool, []byte(c.finalArgs(before))
	after, out, err := c.dispatch(ctx, r)
	if after.blocked() {
		return after, out, err
	}
	before.Result, before.Feedback = after.Result, append(before.Feedback, after.Feedback...)
	return before, out, err
}
