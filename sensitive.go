package hooks

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/hooks/hooks/internal/secret/sensitive"
)

// A DataAction is what [BuiltinSensitiveData] does about what it finds.
type DataAction string

// The actions. The zero value is [DataNote].
const (
	DataNote   DataAction = "note"
	DataAsk    DataAction = "ask"
	DataDeny   DataAction = "deny"
	DataRedact DataAction = "redact" // the tool runs on masked arguments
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
}

func (SensitiveDataConfig) builtinID() string { return BuiltinSensitiveData }

func (host SensitiveDataConfig) runner(_ *Registry, e *entry, file SensitiveDataConfig) (Runner, error) {
	policy := sensitive.Policy{
		sensitive.Low:    sensitive.Action(cmp.Or(file.Action.Low, host.Action.Low, DataNote)),
		sensitive.Medium: sensitive.Action(cmp.Or(file.Action.Medium, host.Action.Medium, DataNote)),
		sensitive.High:   sensitive.Action(cmp.Or(file.Action.High, host.Action.High, DataNote)),
	}
	if err := policy.Check(); err != nil {
		return nil, err
	}
	if !e.kind.TakesTool {
		return e.payloadGuard(policy), nil
	}
	return func(ctx context.Context, c *Context) error {
		found, masked, err := policy.Apply(ctx, e.view(c.snap).redactor, c.tool.args)
		sayFindings(c, found, "the arguments", "hold")
		if found[sensitive.Redact] == "" {
			return err
		}
		c.Tell("Sensitive data in the arguments was masked before the tool ran: " + found[sensitive.Redact])
		return c.SetArgs(masked)
	}, nil
}

func (e *entry) payloadGuard(policy sensitive.Policy) Runner {
	return func(ctx context.Context, c *Context) error {
		what, judged := "the payload", c.Payload
		prompt, alone := c.Payload["prompt"]
		if alone = alone && e.Kind == KindUserPrompt; alone { // beside it an agent may send the user's own address
			what, judged = "the prompt", map[string]any{"prompt": prompt}
		}
		found, masked, err := policy.ApplyToValue(ctx, e.view(c.snap).redactor, judged)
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
