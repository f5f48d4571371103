package dialect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/kind"
	"github.com/hooks/hooks/internal/policy/pattern"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/reply"
	"github.com/hooks/hooks/internal/text"
	"github.com/hooks/hooks/internal/tool"
)

// ToolPrefix starts the name of a tool's event.
const ToolPrefix = "tool."

// A Protocol is a dialect as one hook speaks it: on one event, with one
// matcher. It answers every question in which dialects differ, so that its
// callers need know none of them.
type Protocol struct {
	*Dialect
	kind  *kind.Kind
	event *Event // nil unless the dialect is foreign

	native  pattern.Matcher
	foreign Matcher // takes the place of native in a foreign dialect
}

// NewProtocol returns the protocol of a hook with this "dialect", kind, "on" and
// "match". The warning is for a match that had to be guessed at. With an error
// the protocol can still be asked, and rules out only what it safely can.
func NewProtocol(name string, k *kind.Kind, on, match string) (p *Protocol, warning, err error) {
	p = &Protocol{Dialect: Lookup(name), kind: k}
	switch {
	case p.Dialect == nil:
		p.Dialect = &native
		return p, nil, fmt.Errorf("unknown dialect %q%s: use one of %s"+text.OrUpgrade,
			name, text.Suggest(name, Names()), strings.Join(Names(), ", "))
	case !p.Foreign():
		warning, err = p.compile(match)
	default:
		if p.event = p.EventFor(k.Name, on); p.event == nil {
			return p, nil, fmt.Errorf(`%s has no event for %s: change "kind" or leave "dialect" out`, name, k.Name)
		}
		p.foreign, err = p.Matcher(text.Plain(match), p.event)
	}
	if err != nil {
		err = fmt.Errorf(`"match": %w`, err)
	}
	return p, warning, err
}

func (p *Protocol) compile(match string) (warning, err error) {
	if err := checkToolNames(match); err != nil && p.kind.NeedsTool {
		return nil, err
	}
	if p.kind.TakesTool {
		meant := respellTools(match)
		p.native, warning, err = compileAsMeant(match, meant, meant)
	} else {
		meant := strings.TrimSpace(text.Plain(match))
		p.native, warning, err = compileAsMeant(match, meant, match+"|"+meant) // an event may have any name
	}
	if warning != nil {
		warning = fmt.Errorf(`"match": %w`, warning)
	}
	return warning, err
}

// CompileTools reads a pattern for tools as the "match" of a hook is read. The
// warning gives the spelling of one that is read as it was meant.
func CompileTools(match string) (m pattern.Matcher, warning, err error) {
	if err := checkToolNames(match); err != nil {
		return m, nil, err
	}
	meant := respellTools(match)
	return compileAsMeant(match, meant, meant)
}

func respellTools(match string) string {
	isTool := func(name string) bool { return tool.FamilyNamed(name) != "" }
	return strings.TrimSpace(pattern.Respell(match, isTool))
}

// compileAsMeant compiles match or, if something else was meant, instead.
func compileAsMeant(match, meant, instead string) (m pattern.Matcher, warning, err error) {
	m, err = pattern.Compile(match)
	if err != nil || meant == strings.TrimSpace(match) {
		return m, nil, err
	}
	if respelled, err := pattern.Compile(instead); err == nil {
		m = respelled
	}
	return m, fmt.Errorf("%+q is read as %q: write that", match, meant), nil
}

// checkToolNames refuses a match that was meant for a tool and selects none.
func checkToolNames(match string) error {
	for name := range strings.SplitSeq(match, "|") {
		name = strings.TrimSpace(name)
		if strings.HasPrefix(strings.ToLower(name), ToolPrefix) && !strings.HasPrefix(name[len(ToolPrefix):], "*") {
			return fmt.Errorf("%q is an event, and here the tool's name is matched: leave %q out", name, ToolPrefix)
		}
		if strings.ContainsAny(name, " ;") && !strings.ContainsAny(name, "[,") {
			return fmt.Errorf(`%q is no tool's name: join names with |, and put a rule under "if"`, name)
		}
	}
	return nil
}

// Imported reports whether the hook stands for an event of another agent. Such
// a hook spells the paths of its rule as that agent does, and runs once however
// often it is repeated.
func (p *Protocol) Imported() bool { return p.event != nil }

// Names returns the folded names that the hook is for, or nil if it may be for any.
func (p *Protocol) Names(tools tool.Table) []string {
	whole, only := p.native.Names()
	switch {
	case !only:
		return nil
	case !p.kind.TakesTool:
		return whole
	case slices.ContainsFunc(whole, tools.DeclaresFor):
		return nil
	}
	var names []string
	for _, name := range whole {
		names = append(names, tools.Covered(name)...)
	}
	return names
}

// Exact reports whether the hook is for each of its [Protocol.Names] or, with none, for all.
// Where tools are declared, the names that it is for may be too many to list.
func (p *Protocol) Exact(toolsDeclared bool) bool {
	_, only := p.native.Names()
	return p.foreign == nil && (only && !toolsDeclared || p.native.All())
}

// SelectsTool reports whether the hook may be for a call of the tool of that name.
func (p *Protocol) SelectsTool(name string, known *tool.Tool) bool {
	if p.foreign != nil {
		return p.selects(p.foreign, name, known.Family)
	}
	return p.native.Match(name, known.CoveredBy())
}

// MayApprove reports whether the hook's match names the tool closely enough for its
// approval to count: one for write is run on delete_file, and does not approve it.
func (p *Protocol) MayApprove(name string, known *tool.Tool, args string) bool {
	family := known.ActsAs(args)
	if p.foreign != nil {
		return p.selects(p.foreign, name, family)
	}
	return p.native.Match(name, family.Names())
}

// SelectsCall reports whether the hook is for a call, whose command some agents
// try the match on. One that cannot be shown is not ruled out.
func (p *Protocol) SelectsCall(name string, known *tool.Tool, args string) bool {
	if p.foreign == nil {
		return p.SelectsTool(name, known)
	}
	selected := p.selects(p.foreign, name, known.ActsAs(args))
	if !selected || !p.matching.commands {
		return selected
	}
	v, err := p.view(&Call{Matcher: p.foreign, Tool: &ToolUse{Name: name, Known: known, Args: args}})
	return err != nil || p.foreign(rawjson.Text(rawjson.Field(v.args, "command")))
}

// Subject returns what the hook's match sees of an event with no tool. The
// function reads a key of its payload.
func (p *Protocol) Subject(event string, payload func(key string) string) string {
	if p.event == nil || p.event.Subject == ToolName {
		return event
	}
	return cmp.Or(payload(p.event.Subject), p.event.DefaultSubject())
}

// SelectsSubject reports whether the hook is for an event with that [Protocol.Subject].
func (p *Protocol) SelectsSubject(subject string) bool {
	if p.foreign != nil {
		return p.foreign(subject)
	}
	return p.native.Match(subject, nil)
}

// DefaultTimeout returns how long the agent waits for a command or a prompt, or
// 0 if it has no say.
func (p *Protocol) DefaultTimeout(prompt bool) time.Duration {
	switch {
	case p.event == nil:
		return 0
	case prompt && p.PromptTimeout > 0:
		return p.PromptTimeout
	}
	return cmp.Or(p.event.Timeout, p.Timeout)
}

// ReplyRules returns how the hook's reply is read.
func (p *Protocol) ReplyRules(overHTTP bool) reply.Rules {
	rules := p.Rules
	if p.kind.Class != kind.Gate {
		rules.DenyFrom = 0
	}
	switch {
	case p.event != nil:
		rules.Context = p.event.Context
		if overHTTP {
			rules.Shape = reply.ObjectOrEmpty
		}
	case overHTTP && p.kind.Class == kind.Gate:
		rules.Shape = reply.Decisive // a wrong address that answers 200 is no policy
	}
	return rules
}

// Input returns the hook's stdin for a call, which it completes.
func (p *Protocol) Input(c *Call) ([]byte, error) {
	c.Matcher = p.foreign
	return p.Encode(c, p.eventOf(c))
}

// Environ returns the variables that the agent would set for a call.
func (p *Protocol) Environ(c *Call) []string {
	env := p.Env(c, p.eventOf(c))
	if p.toolEnv == nil || c.Tool == nil {
		return env
	}
	c.Matcher = p.foreign
	v, _ := p.view(c) // a call that cannot be shown has no input, so the hook is not run
	return append(env, p.toolEnv(v)...)
}

// eventOf returns the hook's event or, where the agent has one for each end of
// a tool, that for this end.
func (p *Protocol) eventOf(c *Call) *Event {
	switch t := c.Tool; {
	case p.event == nil || p.event.On == "" || t == nil || !t.Done:
		return p.event
	case t.Failed:
		return p.EventFor(c.Kind, "failure")
	}
	return p.EventFor(c.Kind, "success")
}
