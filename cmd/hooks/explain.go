package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/text"
)

type explainCmd struct {
	Command string `arg:"" optional:"" help:"A shell command, in quotes; - for stdin."`

	Tool    string `short:"t" placeholder:"NAME" help:"Explain a call of this tool instead."`
	Args    string `placeholder:"JSON" help:"The tool's arguments; - for stdin."`
	Source  string `placeholder:"NAME" help:"Where the tool comes from, such as an MCP server."`
	Dir     string `placeholder:"PATH" help:"Where the call runs; here by default."`
	Project string `placeholder:"PATH" help:"The project; by default the nearest directory with .git."`
	Session string `placeholder:"ID" complete:"sessions" help:"Judge it as the next call of this session."`

	Destructive bool `help:"The tool's MCP server marks it with destructiveHint."`
	viewFlags
}

func (explainCmd) Help() string {
	return `Runs nothing, and asks only the built-ins: "hooks fire" runs the other hooks too.
Exits 2 if they would deny or ask.

Examples:

	hooks explain 'cd .. && rm -rf app'
	hooks explain --tool Read --args '{"file_path":".env"}'`
}

func (c explainCmd) Run(a *app) error {
	call, err := c.call()
	if err != nil {
		return err
	}
	call.Destructive = c.Destructive
	c.choose(a)
	x, err := c.explain(a, call)
	if err != nil {
		return err
	}
	if err := a.report(x, func() { a.printExplanation(x) }); err != nil || x.Verdict < hooks.VerdictAsk {
		return err
	}
	return exitCode(2)
}

// explain asks the responder under --discover, where the question is what an agent gets, even from a
// policy that cannot be opened. Any other file may be a host's, which can bind hooks of its own.
func (c explainCmd) explain(a *app, call hooks.ToolCall) (hooks.Explanation, error) {
	r, err := a.open()
	switch {
	case err != nil && (!c.Discover || !exists(a.path)):
		return hooks.Explanation{}, err
	case err == nil && c.Session != "":
		if _, err := r.Session(a.ctx, c.Session); errors.Is(err, hooks.ErrNoSession) {
			complain(fmt.Errorf("note: %w, so the call is judged as its first", err))
		}
	}
	if c.Discover {
		return a.agentView(true).Explain(a.ctx, call)
	}
	return r.ExplainCall(call)
}

func (c explainCmd) call() (hooks.ToolCall, error) {
	if (c.Command == "") == (c.Tool == "") || c.Tool == "" && c.Args != "" {
		return hooks.ToolCall{}, errors.New("give either a command in quotes, or --tool with its --args")
	}
	input := cmp.Or(c.Command, c.Args, "{}")
	if input == "-" {
		var err error
		if input, err = readStdin(); err != nil {
			return hooks.ToolCall{}, err
		}
	}
	if c.Tool == "" {
		c.Tool, input = "shell", `{"command":`+rawjson.Quote(input)+"}"
	}
	return hooks.ToolCall{
		Name:   c.Tool,
		Source: c.Source,
		Args:   json.RawMessage(input),
		Scope:  hooks.Scope{SessionID: c.Session, Dir: c.Dir, Project: c.Project},
	}, nil
}

func (a *app) printExplanation(x hooks.Explanation) {
	var rows [][]string
	for _, e := range x.Effects {
		if e.Guessed {
			e.Target += " (a guess)"
		}
		target := text.Ends(e.Target, 200)
		if e.Place != "" {
			target += " (" + e.Place + ")"
		}
		rows = append(rows, []string{"@" + e.Kind, target})
	}
	if x.Doubt != "" {
		rows = append(rows, []string{"and more", x.Doubt})
	}
	a.table(rows...)
	if rows == nil {
		a.line("no effect is known")
	}
	a.line("")
	why := strings.TrimSuffix(x.Reason, ". "+x.Advice)
	rows = [][]string{
		{"verdict", x.Verdict.String()}, {"layer", x.Layer}, {"rule", x.Rule},
		{"why", cmp.Or(why, "no rule objects")}, {"advice", x.Advice}, {"loosen", x.Exception},
	}
	for _, need := range x.Needs {
		rows = append(rows, []string{"needs", need.Approval.String() + ", for the rule " + need.Rule})
	}
	for _, s := range x.Shadows {
		rows = append(rows, []string{"shadow", "would " + s.Verdict.String() + ": " + s.Detail})
	}
	a.table(slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" })...)
}

type packsCmd struct {
	Name string `arg:"" optional:"" complete:"packs" help:"A pack, or the id of a rule, to show in full."`
}

func (packsCmd) Help() string {
	return `Switch packs on with "packs", single rules off with "off", ` +
		`and loosen one with "except", in the config of builtin:tool-permission-gate.`
}

// A listedPack is a pack with the state of each rule under the hooks file.
type listedPack struct {
	hooks.Pack
	Rules []listedRule `json:"rules"`
}

type listedRule struct {
	hooks.Rule
	On bool `json:"on"`
}

func (c packsCmd) Run(a *app) error {
	var inForce []hooks.Rule
	if exists(a.path) {
		r, err := a.open()
		if err != nil {
			return err
		}
		for _, h := range r.List(hooks.KindPreTool) {
			inForce = append(inForce, r.Rules(h.ID)...)
		}
	}
	var packs []listedPack
	var names []string
	for _, pack := range hooks.Packs() {
		listed := listedPack{Pack: pack}
		names = append(names, pack.Name)
		for _, rule := range pack.Rules {
			names = append(names, rule.ID)
			if slices.Contains([]string{"", "default", pack.Name, rule.ID}, c.Name) {
				listed.Rules = append(listed.Rules, listedRule{
					rule, slices.ContainsFunc(inForce, func(r hooks.Rule) bool { return r.ID == rule.ID }),
				})
			}
		}
		if listed.Rules != nil {
			packs = append(packs, listed)
		}
	}
	if packs == nil {
		return fmt.Errorf(`there is no pack or rule %q%s: "hooks packs" lists them`,
			c.Name, text.Suggest(c.Name, names))
	}
	return a.report(packs, func() {
		for i, pack := range packs {
			if i > 0 {
				a.line("")
			}
			a.printPack(pack, c.Name != "")
		}
	})
}

func (a *app) printPack(pack listedPack, inFull bool) {
	a.line("%s: %s", pack.Name, pack.About)
	var rows [][]string
	for _, rule := range pack.Rules {
		state := "off"
		if rule.On {
			state = "on"
		}
		rows = append(rows, []string{"  " + rule.ID, state, rule.Action.String(), rule.Reason})
		if !inFull {
			continue
		}
		rows = append(rows, []string{"", "", "if", rule.If})
		for _, or := range rule.Or {
			rows = append(rows, []string{"", "", "or", or})
		}
		if rule.Where != "" {
			rows = append(rows, []string{"", "", "where", rule.Where})
		}
		if rule.Unvouched {
			rows = append(rows, []string{"", "", "unvouched", "only for targets that nobody has vouched for"})
		}
		for _, except := range rule.Except {
			rows = append(rows, []string{"", "", "except", except})
		}
	}
	a.table(rows...)
}
