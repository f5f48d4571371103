package hooks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/sensitive"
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

// A SensitiveDataConfig configures [BuiltinSensitiveData].
type SensitiveDataConfig struct{ Action DataActions }

func (SensitiveDataConfig) builtinID() string { return BuiltinSensitiveData }

func (host SensitiveDataConfig) runner(_ *Registry, _ *entry, file SensitiveDataConfig) (Runner, error) {
	actions := [...]DataAction{
		sensitive.Low:    cmp.Or(file.Action.Low, host.Action.Low, DataNote),
		sensitive.Medium: cmp.Or(file.Action.Medium, host.Action.Medium, DataNote),
		sensitive.High:   cmp.Or(file.Action.High, host.Action.High, DataNote),
	}
	for level, action := range actions {
		if !slices.Contains([]DataAction{DataNote, DataAsk, DataDeny, DataRedact}, action) {
			return nil, fmt.Errorf(`"action.%s" must be note, ask, deny or redact`, sensitive.Level(level))
		}
	}
	return func(_ context.Context, c *Context) error {
		findings := sensitive.Find(c.snap.redactor, c.tool.args)
		if len(findings) == 0 {
			return nil
		}
		labels := map[DataAction][]string{}
		var masked []sensitive.Level
		for _, f := range findings {
			action := actions[f.Level]
			labels[action] = append(labels[action], fmt.Sprintf("%s (%s)", f.Label, f.Level))
			if action == DataRedact {
				masked = append(masked, f.Level)
			}
		}
		say := func(action DataAction, verb func(string), lead string) {
			if labels[action] != nil {
				verb(lead + strings.Join(labels[action], ", "))
			}
		}
		say(DataNote, c.Note, "the arguments hold sensitive data: ")
		say(DataAsk, c.Ask, "the arguments hold sensitive data: ")
		say(DataDeny, c.Block, "the arguments hold sensitive data: ")
		say(DataRedact, c.Note, "masked in the arguments: ")
		say(DataRedact, c.Tell, "Sensitive data in the arguments was masked before the tool ran: ")
		if masked == nil {
			return nil
		}
		return c.SetArgs(sensitive.Mask(c.snap.redactor, c.tool.args, masked...))
	}, nil
}
