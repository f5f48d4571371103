package hooks

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hooks/hooks/internal/policy"
	"github.com/hooks/hooks/internal/secret/sensitive"
	"github.com/hooks/hooks/internal/text"
	"github.com/hooks/hooks/internal/tool"
)

// A DataAction is what [BuiltinSensitiveData] does about what it finds.
type DataAction string

// The actions. The zero value is [DataNote].
const (
	DataNote   DataAction = "note"
	DataAsk    DataAction = "ask"
	DataDeny   DataAction = "deny"
	DataRedact DataAction = "redact" // the action goes on with the data masked
)

// DataActions gives an action for each level of sensitivity.
type DataActions struct {
	High   DataAction // credentials, private keys, card numbers, national ids
	Medium DataAction // IBANs
	Low    DataAction // e-mail addresses, phone numbers
}

// A SensitiveDataConfig configures [BuiltinSensitiveData], which blocks arguments or
// a payload of more than 16 MiB, and stops reading soon after the context has ended.
type SensitiveDataConfig struct {
	Action DataActions

	// UserPrompt has it judge the "prompt" of [KindUserPrompt] too, and PreModel the
	// payload of [KindPreModel]. Each adds a hook, as in [RedactConfig].
	UserPrompt bool `json:"user_prompt"`
	PreModel   bool `json:"pre_model"`

	// With either of those, [DataRedact] is for what the model is given, and a tool gets
	// its arguments as they are; one with a finding of the level High is asked about.
	// MaskArgs has the arguments masked all the same.
	MaskArgs bool `json:"mask_args"`
}

func (SensitiveDataConfig) builtinID() string { return BuiltinSensitiveData }

func (host SensitiveDataConfig) runner(r *Registry, e *entry, file SensitiveDataConfig) (Runner, error) {
	if r.hasDefaults(e) {
		host.Action.High = cmp.Or(host.Action.High, DataAsk)
	}
	actions := sensitive.Policy{
		sensitive.Low:    sensitive.Action(cmp.Or(file.Action.Low, host.Action.Low, DataNote)),
		sensitive.Medium: sensitive.Action(cmp.Or(file.Action.Medium, host.Action.Medium, DataNote)),
		sensitive.High:   sensitive.Action(cmp.Or(file.Action.High, host.Action.High, DataNote)),
	}
	if err := actions.Check(); err != nil {
		return nil, err
	}
	if !e.kind.TakesTool {
		return e.payloadGuard(actions), nil
	}
	forModel := host.UserPrompt || host.PreModel || file.UserPrompt || file.PreModel
	if forModel && !host.MaskArgs && !file.MaskArgs {
		for level, instead := range (sensitive.Policy{sensitive.Note, sensitive.Note, sensitive.Ask}) {
			if actions[level] == sensitive.Redact {
				actions[level] = instead
			}
		}
	}
	return e.argumentsGuard(actions), nil
}

func (e *entry) argumentsGuard(actions sensitive.Policy) Runner {
	masks := slices.Contains(actions[:], sensitive.Redact)
	return func(ctx context.Context, c *Context) error {
		v, judged := e.view(c.snap), c.tool.args
		found, masked, err := actions.Apply(ctx, v.redactor, judged)
		if found != nil && !masks && editsFiles(c.ruleCall(ctx, v.tools)) {
			judged = sensitive.Added(judged)
			found, masked, err = actions.Apply(ctx, v.redactor, judged)
		}
		for _, stop := range []sensitive.Action{sensitive.Ask, sensitive.Deny} {
			if found[stop] != "" {
				found[stop] += inFields(actions.Fields(ctx, v.redactor, judged, stop)) + ". " + sensitiveAdvice
			}
		}
		sayFindings(c, found, "the arguments", "hold")
		if found[sensitive.Redact] == "" {
			return err
		}
		c.Tell("Sensitive data in the arguments was masked before the tool ran: " + found[sensitive.Redact])
		return c.SetArgs(masked)
	}
}

const sensitiveAdvice = "Leave the value out: read it from an environment variable or a file that git ignores, " +
	"or use a dummy such as changeme or a published test number."

func editsFiles(call policy.Call) bool {
	return call.Known.Family == tool.Edit || call.Known.Family == tool.Patch
}

func inFields(keys []string) string {
	if keys == nil {
		return ""
	}
	for i, key := range keys {
		keys[i] = strconv.Quote(text.Head(key, maxEvent))
	}
	return ", in " + strings.Join(keys, " and ")
}

func (e *entry) payloadGuard(actions sensitive.Policy) Runner {
	return func(ctx context.Context, c *Context) error {
		what, judged := "the payload", c.Payload
		prompt, alone := c.Payload["prompt"]
		alone = alone && e.Kind == KindUserPrompt
		if alone { // beside it an agent may send the user's own address
			what, judged = "the prompt", map[string]any{"prompt": prompt}
		}
		found, masked, err := actions.ApplyToValue(ctx, e.view(c.snap).redactor, judged)
		if err != nil {
			return fmt.Errorf("%s cannot be judged: %w", what, err)
		}
		sayFindings(c, found, what, "holds")
		if found[sensitive.Redact] == "" {
			return nil
		}
		payload := map[string]any{}
		if alone {
			maps.Copy(payload, c.Payload)
		}
		maps.Copy(payload, masked.(map[string]any))
		c.Payload = payload
		return nil
	}
}

func sayFindings(c *Context, found map[sensitive.Action]string, what, holds string) {
	say := func(action sensitive.Action, verb func(string)) {
		if found[action] != "" {
			verb(what + " " + holds + " sensitive data: " + found[action])
		}
	}
	say(sensitive.Note, c.Note)
	say(sensitive.Ask, c.Ask)
	say(sensitive.Deny, c.Block)
	if found[sensitive.Redact] != "" {
		c.Note("masked in " + what + ": " + found[sensitive.Redact])
	}
}
