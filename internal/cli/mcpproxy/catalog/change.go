package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/state/digest"
	"github.com/hooks/hooks/internal/text"
)

// gateID is the id of the hook that asks about a tool that has changed.
const gateID = "host:tool-pins"

// The parts of that hook's reason. The id of the change comes before any of the server's text.
const (
	beforeID         = "the tool has changed since it was pinned (change "
	afterID          = "), and approving pins the new one"
	beforeDifference = ". The difference: "

	maxDifference = 6000 // characters, which leaves room for the reasons of other hooks
)

// A change leads from a pin to what the server now lists.
type change struct {
	id   string
	from pin
	to   *definition

	asked atomic.Bool // a later round of a call is approved as the first was, with no new question
}

func (c *Catalog) changeOf(from pin, to *definition) *change {
	return &change{id: digest.Of(c.pins.server, to.name, from.Digest, to.digest), from: from, to: to}
}

// changeKey holds a call's *change in the context of its hooks.
type changeKey struct{}

// Prepare gives a call what is known of its tool, and returns the context for its hooks.
// It reports whether it has pinned the tool anew.
func (c *Catalog) Prepare(ctx context.Context, call *hooks.ToolCall) (_ context.Context, pinned bool, err error) {
	c.mu.Lock()
	call.Destructive = c.destructive[text.Fold(call.Name)]
	tool := c.tools[call.Name].changed
	c.mu.Unlock()
	if tool == nil || !c.registry.Policy().Approvals {
		return ctx, false, nil
	}

	pins, err := c.pinNew(ctx, nil)
	if err != nil {
		return ctx, false, err
	}
	old, isPinned := pins[tool.name]
	change := c.changeOf(old, tool)
	approvals := c.approvals(ctx)()[change.id]
	// The call that was asked about must meet the same question, whose answer may be for other rules too.
	isForThisCall := func(ask hooks.KeptAsk) bool {
		return ask.SessionID == call.SessionID && rawjson.Equal(string(ask.Args), argsOf(call))
	}
	if !isPinned || old.Digest == tool.digest || approvals != nil && !slices.ContainsFunc(approvals, isForThisCall) {
		return ctx, true, c.accept(ctx, change)
	}
	return context.WithValue(ctx, changeKey{}, change), false, c.addGate()
}

func argsOf(call *hooks.ToolCall) string {
	if len(call.Args) == 0 {
		return "{}"
	}
	return string(call.Args)
}

// Passed takes a call that has passed its hooks, with the context from [Catalog.Prepare]. If it
// was approved in spite of a change, Passed pins that, and reports that it has.
func (c *Catalog) Passed(ctx context.Context, call hooks.ToolCall) (pinned bool) {
	change, ok := ctx.Value(changeKey{}).(*change)
	if !ok || !call.PreApproved || !change.asked.Load() {
		return false
	}
	err := c.accept(ctx, change)
	if err != nil {
		c.warn(fmt.Errorf("the next call of the tool will ask again: %w", err))
	}
	return err == nil
}

// accept makes a change, unless another proxy has pinned something else meanwhile.
func (c *Catalog) accept(ctx context.Context, change *change) error {
	tool := change.to
	pins, err := c.update(ctx, func(pins map[string]pin) bool {
		old := pins[tool.name]
		if old.Digest != change.from.Digest || old.Digest == tool.digest {
			return false
		}
		pins[tool.name] = c.pinOf(tool, old)
		return true
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	if now := c.tools[tool.name]; now.changed == tool && pins[tool.name].Digest == tool.digest {
		c.tools[tool.name] = listed{edition: now.edition}
	}
	return err
}

// approvals returns a function that reads the approvals of changes when it is first called,
// by their ids. One that cannot be read approves nothing.
func (c *Catalog) approvals(ctx context.Context) func() map[string][]hooks.KeptAsk {
	return sync.OnceValue(func() map[string][]hooks.KeptAsk {
		byID := map[string][]hooks.KeptAsk{}
		grants, _ := c.registry.Grants(ctx)
		for _, grant := range grants {
			for _, ask := range grant.Asks {
				rest, isAboutChange := strings.CutPrefix(ask.Reason, beforeID)
				if isAboutChange && ask.HookID == gateID && grant.Answer.Approved {
					id, _, _ := strings.Cut(rest, afterID)
					byID[id] = append(byID[id], grant)
				}
			}
		}
		return byID
	})
}

// handleChanges adds the hook that asks. It runs last, so that [ForModel] cuts no other's reason.
func (c *Catalog) handleChanges() error {
	const last = 1 << 20
	hook := hooks.Hook{Name: "Tool pins", Kind: hooks.KindPreTool, Order: last}
	_, err := c.registry.Handle(hook, func(ctx context.Context, event *hooks.Context) error {
		if change, ok := ctx.Value(changeKey{}).(*change); ok {
			change.asked.Store(true)
			event.Ask(beforeID + change.id + afterID + beforeDifference + shortened(c.difference(change)))
		}
		return nil
	})
	return err
}

func shortened(difference string) string {
	length := utf8.RuneCountInString(difference)
	if length <= maxDifference {
		return difference
	}
	return fmt.Sprintf("TOO LONG TO SHOW (%d characters): read all of it in the client's log of this server. "+
		"It starts: %s", length, text.Head(difference, maxDifference))
}

// ForModel returns the error of a blocked call less the difference. That is for the approver:
// it holds the very text from which a pin keeps the model.
func ForModel(blocked error) error {
	before, rest, _ := strings.Cut(blocked.Error(), beforeID)
	about, _, hasDifference := strings.Cut(rest, beforeDifference)
	if !hasDifference {
		return blocked
	}
	return errors.New(before + beforeID + about + ". `hooks approvals` shows a person the difference.")
}
