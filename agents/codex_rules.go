package agents

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/config/starlark"
	"github.com/hooks/hooks/internal/policy"
	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/state/digest"
	"github.com/hooks/hooks/internal/state/safefile"
	"github.com/hooks/hooks/internal/text"
)

const (
	maxRuleFile = 4 << 20
	// maxPrefixes is the most commands that the alternatives of one pattern may stand for.
	maxPrefixes = 1024
)

func isRuleFile(path string) bool { return filepath.Ext(path) == ".rules" }

// ruleFiles returns Codex's files of rules: the one that was named, or else those beside
// its settings. It notes how the ids of the rules that came from there start.
func (im *importer) ruleFiles(settings []string) (files []string, err error) {
	switch {
	case im.p.rulesDir == "":
		return nil, nil
	case isRuleFile(im.File):
		im.rulePrefixes = []string{codexFilePrefix(im.File)}
		return []string{im.File}, nil
	case im.File != "" && im.Permissions:
		return nil, fmt.Errorf("the permissions of %s are not in %s: name one of its .rules files, or no file",
			im.p.title, im.File)
	case im.File != "":
		return nil, nil
	}
	for _, path := range settings {
		dir := filepath.Join(filepath.Dir(path), im.p.rulesDir)
		if slices.Contains(im.rulePrefixes, codexDirPrefix(dir)) {
			continue
		}
		im.rulePrefixes = append(im.rulePrefixes, codexDirPrefix(dir)) // a file in it may have been deleted
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && im.Permissions {
			return nil, err
		}
		for _, entry := range entries {
			if isRuleFile(entry.Name()) && !entry.IsDir() {
				files = append(files, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return files, nil
}

func codexDirPrefix(dir string) string { return "codex-" + digest.Of(dir)[:6] + "/" }

func codexFilePrefix(path string) string {
	return codexDirPrefix(filepath.Dir(path)) + digest.Of(filepath.Base(path))[:6] + "/"
}

// addRuleFile adds the rules of one of Codex's files to done, or says that it left them.
func (im *importer) addRuleFile(done *Imported, path string) error {
	if !im.Permissions {
		done.Notices = append(done.Notices, path+": left out: import with --permissions to make rules of it")
		return nil
	}
	data, err := safefile.Read(path, maxRuleFile)
	if err != nil {
		return err
	}
	data, _ = text.Decode(data)
	done.Files = append(done.Files, path)
	seen := map[string]bool{}
	var errs []error
	for call, problem := range starlark.Calls(string(data)) {
		var c codexRule
		if problem == nil {
			problem = c.read(call, im.Project)
		}
		place := fmt.Sprintf("%s:%d", path, call.Line)
		switch {
		case problem != nil && c.Action != hooks.VerdictAllow && !im.SkipUnsupported:
			errs = append(errs,
				fmt.Errorf("%s: %w; to go on without this rule, skip what is unsupported", place, problem))
			continue
		case problem != nil:
			done.Notices = append(done.Notices, fmt.Sprintf("%s: left out: %v", place, problem))
			continue
		case c.difference != "":
			done.Notices = append(done.Notices, place+": "+c.difference)
		}
		c.ID = codexFilePrefix(path) + digest.Of(append([]string{c.Action.String(), c.If}, c.Or...)...)[:12]
		if c.Reason == "" {
			c.Reason = "Imported from " + filepath.Base(path) + "."
		}
		if c.If != "" && !seen[c.ID] {
			seen[c.ID] = true
			done.Rules = append(done.Rules, c.Rule)
		}
	}
	return errors.Join(errs...)
}

// A codexRule is a call in a file of rules, in our words.
type codexRule struct {
	hooks.Rule        // with no If, there is none
	difference string // how it is treated differently here
}

// read converts a call. If that fails, Action is set only if the call's is known.
func (c *codexRule) read(call starlark.Call, project string) error {
	switch call.Function {
	case "prefix_rule":
		return c.readPrefixRule(call, project)
	case "network_rule":
		return c.readNetworkRule(call, project)
	case "host_executable":
		c.difference = "left out: host_executable has no equal here, " +
			"where a deny or ask holds for a program under any path, and an allow only as it is written"
		return nil
	}
	return fmt.Errorf("%q is no rule that is known here", call.Function)
}

func (c *codexRule) readDecision(decision starlark.Value) error {
	actions := map[string]hooks.Verdict{
		"allow": hooks.VerdictAllow, "prompt": hooks.VerdictAsk,
		"forbidden": hooks.VerdictDeny, "deny": hooks.VerdictDeny,
	}
	c.Action = actions[decision.Text]
	if c.Action == hooks.VerdictNone {
		return fmt.Errorf("the decision %q is not allow, prompt or forbidden", decision.Text)
	}
	return nil
}

// checkArguments refuses one that is not known. A misspelled decision would allow.
func checkArguments(call starlark.Call, known ...string) error {
	for _, name := range slices.Sorted(maps.Keys(call.Named)) {
		switch i := slices.Index(known, name); {
		case i < 0:
			return fmt.Errorf("the argument %q is unknown%s", name, text.Suggest(name, known))
		case i < len(call.Positional):
			return fmt.Errorf("the argument %q is given twice", name)
		}
	}
	return nil
}

func (c *codexRule) readPrefixRule(call starlark.Call, project string) error {
	if err := checkArguments(call, "pattern", "decision", "match", "not_match", "justification"); err != nil {
		return err
	}
	c.Action, c.Reason = hooks.VerdictAllow, call.Argument(4, "justification").Text
	if decision := call.Argument(1, "decision"); decision.IsText || decision.IsList {
		if err := c.readDecision(decision); err != nil {
			return err
		}
	}
	commands, err := prefixesOf(call.Argument(0, "pattern"))
	if err != nil {
		return err
	}
	var rules []string
	for _, command := range commands {
		if strings.Contains(command, "*") {
			if c.Action == hooks.VerdictAllow {
				return fmt.Errorf("the * in %s would be any text here, and approve more", command)
			}
			c.difference = "the * in " + command + " is any text here, so the rule stops more"
		}
		rule := "shell(" + command + " *)"
		example := policy.Call{Tool: "Bash", Args: `{"command":` + rawjson.Quote(command) + "}", Dir: project}
		if err := checkHolds(rule, c.Action, example); err != nil {
			return err
		}
		rules = append(rules, rule)
	}
	c.If, c.Or = rules[0], rules[1:]
	return nil
}

// prefixesOf returns each command that a pattern stands for. A list in it gives alternatives.
func prefixesOf(pattern starlark.Value) ([]string, error) {
	malformed := errors.New("the pattern must be a list of strings and lists of strings")
	if len(pattern.List) == 0 {
		return nil, malformed
	}
	commands := [][]string{nil}
	for _, element := range pattern.List {
		words := element.List
		if element.IsText {
			words = []starlark.Value{element}
		}
		if len(words) == 0 || slices.ContainsFunc(words, func(word starlark.Value) bool { return !word.IsText }) {
			return nil, malformed
		}
		if len(commands)*len(words) > maxPrefixes {
			return nil, fmt.Errorf("the pattern stands for more than %d commands", maxPrefixes)
		}
		var longer [][]string
		for _, command := range commands {
			for _, word := range words[1:] {
				longer = append(longer, append(slices.Clip(command), word.Text))
			}
			longer = append(longer, append(command, words[0].Text))
		}
		commands = longer
	}
	lines := make([]string, len(commands))
	for i, command := range commands {
		lines[i] = shell.Join(command)
	}
	slices.Sort(lines)
	return lines, nil
}

func (c *codexRule) readNetworkRule(call starlark.Call, project string) error {
	if err := checkArguments(call, "host", "protocol", "decision", "justification"); err != nil {
		return err
	}
	if err := c.readDecision(call.Argument(2, "decision")); err != nil {
		return err
	}
	if c.Action == hooks.VerdictAllow {
		return errors.New("it opens Codex's sandbox to a host, and there is no sandbox here")
	}
	address := "https://" + call.Argument(0, "host").Text
	hosts := effect.Hosts(address)
	if len(hosts) != 1 {
		return errors.New("it must name one host")
	}
	c.If, c.Reason = "@fetch("+hosts[0]+")", call.Argument(3, "justification").Text
	c.difference = "it holds for every protocol and port here, and only where a call shows the host"
	return checkHolds(c.If, c.Action, policy.Call{
		Tool: "WebFetch", Args: `{"url":` + rawjson.Quote(address) + "}", Dir: project,
	})
}

// checkHolds returns an error unless a rule decides the call that it was written for.
func checkHolds(rule string, action hooks.Verdict, example policy.Call) error {
	p, err := policy.NewPolicy(policy.Config{Rules: []policy.Spec{{Action: action, If: rule}}})
	switch {
	case err != nil:
		return err
	case p.Warnings() != nil:
		return p.Warnings()[0]
	case p.Judge(example).Verdict != action:
		return fmt.Errorf("as %s, it would not %v that command here", rule, action)
	}
	return nil
}
