package agents

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/config/jsonfile"
	"github.com/hooks/hooks/internal/policy"
	"github.com/hooks/hooks/internal/state/digest"
)

// rules turns the layers' permissions into rules, or says that it left them.
// They are entries of "rules", not of the gate's lists: an allow list would
// have every other call asked about.
func (im *importer) rules(layers []*layer) (all []hooks.Rule, err error) {
	actions := map[string]hooks.Verdict{"deny": hooks.VerdictDeny, "ask": hooks.VerdictAsk, "allow": hooks.VerdictAllow}
	for _, l := range layers {
		im.rulePrefixes = append(im.rulePrefixes, rulePrefix(l.path))
		switch n := l.doc.Root.Get("permissions"); {
		case n.IsNull():
		case !im.p.hasRules:
			l.notice(n, "left out: only Claude Code's can be imported from its settings")
		case !im.Permissions:
			l.notice(n, "left out: import with --permissions to make rules of them")
		case !n.IsObject():
			l.errorf(n, "must be an object")
		default:
			for _, list := range n.Items {
				action, isList := actions[strings.ToLower(list.Key)]
				if !isList {
					l.notice(list, "left out: it has no equal here")
				} else if len(read[[]string](l, list)) > 0 {
					rules, listErr := im.ruleList(l, list, action)
					all, err = append(all, rules...), errors.Join(err, listErr)
				}
			}
		}
	}
	return all, err
}

func (im *importer) ruleList(l *layer, list *jsonfile.Node, action hooks.Verdict) (rules []hooks.Rule, err error) {
	for _, n := range list.Items {
		text := strings.TrimSpace(read[string](l, n))
		r, problem := im.checkedRule(l, n, text, action)
		r.ID, r.Action = rulePrefix(l.path)+digest.Of(action.String(), text)[:6], action
		r.Reason = fmt.Sprintf("Imported from %s in %s.", text, list.Path())
		switch {
		case problem != nil && action != hooks.VerdictAllow && !im.SkipUnsupported:
			err = errors.Join(err, errors.New(l.at(n, "%s: %v; to go on without this rule, skip what is unsupported",
				text, problem)))
		case problem != nil:
			l.notice(n, "left out: %s: %v", text, problem)
		case !slices.ContainsFunc(rules, func(other hooks.Rule) bool { return other.ID == r.ID }):
			rules = append(rules, r)
		}
	}
	return rules, err
}

// rulePrefix starts the id of each rule that came from a file.
func rulePrefix(path string) string { return "claude-" + digest.Of(path)[:6] + "/" }

// saveRules replaces the rules that came from the files. With none before or
// after it leaves the gate alone, which may not be active.
func (im *importer) saveRules(r *hooks.Registry, rules []hooks.Rule) error {
	fromSource := func(rule hooks.Rule) bool {
		return slices.ContainsFunc(im.rulePrefixes, func(prefix string) bool {
			return strings.HasPrefix(rule.ID, prefix)
		})
	}
	if !im.Permissions || rules == nil && !slices.ContainsFunc(r.Rules(hooks.BuiltinPermissions), fromSource) {
		return nil
	}
	return r.ReplaceRules(fromSource, rules...)
}

// cutRule reads Tool or Tool(specifier).
func cutRule(text string) (tool, specifier string) {
	tool, specifier, _ = strings.Cut(text, "(")
	if specifier, closed := strings.CutSuffix(specifier, ")"); closed {
		return tool, strings.TrimSpace(specifier)
	}
	return text, ""
}

// rule returns what one of Claude's rules matches, in our words.
func (im *importer) rule(l *layer, text string, action hooks.Verdict) (hooks.Rule, error) {
	tool, specifier := cutRule(text)
	approves := action == hooks.VerdictAllow
	reads, writes := slices.Contains([]string{"Read", "Grep", "Glob"}, tool), slices.Contains([]string{
		"Edit", "Write", "MultiEdit", "NotebookEdit",
	}, tool)
	switch where, byName := conditionOf(tool, specifier); {
	case approves && strings.Contains(tool, "*") && !regexp.MustCompile(`^mcp__[^*]+__`).MatchString(tool):
		return hooks.Rule{}, errors.New("so wide a rule approves nothing in Claude Code")
	case where != "" && approves && !byName:
		return hooks.Rule{}, errors.New("an argument's value approves nothing in Claude Code")
	case where != "":
		return hooks.Rule{If: tool, Where: where}, nil
	case specifier == "" || specifier == "*":
		return hooks.Rule{If: cmp.Or(map[string]string{"Edit": "Edit|Write"}[tool], tool)}, nil
	case tool == "Bash" || tool == "PowerShell" || tool == "WebFetch":
		return hooks.Rule{If: text}, nil
	case !reads && !writes:
		return hooks.Rule{}, errors.New("it has no equal here")
	case approves && tool != "Read" && tool != "Edit":
		return hooks.Rule{}, errors.New("a path approves nothing in Claude Code but under Read and Edit")
	}

	effect := "@write"
	if reads && action == hooks.VerdictDeny {
		effect = "@read|@write"
	} else if reads {
		effect = "@read"
	}
	var rules []string
	for _, path := range im.paths(l, specifier, approves) {
		rules = append(rules, effect+"("+path+")")
	}
	return hooks.Rule{If: rules[0], Or: rules[1:]}, nil
}

// paths returns the patterns that stand for one of Claude's.
func (im *importer) paths(l *layer, pattern string, approves bool) []string {
	below := func(dir, rest string) string {
		escape := strings.NewReplacer(
			"*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`, // of a glob
			",", `\,`, ";", `\;`, "|", `\|`, " .", ` \.`, " ~", ` \~`, // of a list
		)
		return escape.Replace(filepath.ToSlash(dir)) + "/" + rest
	}
	dir, isTree := strings.CutSuffix(pattern, "/**")
	switch {
	case strings.HasPrefix(pattern, "//"):
		return []string{pattern[1:]}
	case strings.HasPrefix(pattern, "/") && l.user:
		return []string{below(filepath.Dir(l.path), pattern[1:])}
	case strings.HasPrefix(pattern, "/") || strings.HasPrefix(pattern, "./"):
		// The first holds in a clone, and the second for a call that names no project.
		_, rest, _ := strings.Cut(pattern, "/")
		if _, err := os.Stat(filepath.Join(im.Project, ".git")); approves && err != nil && !l.user {
			return []string{below(im.Project, rest)} // a repository above it must not pass for the project
		} else if approves || l.user {
			return []string{"./" + rest}
		}
		return []string{"./" + rest, below(im.Project, rest)}
	case isTree && !approves && dir != "~" && !strings.Contains(dir, "/"):
		return []string{dir + "/"} // at any depth
	}
	return []string{pattern}
}

// conditionOf returns the "where" for a specifier that is about the value of an
// argument, as in Agent(Explore) and Agent(model:opus), or "". It reports
// whether that has the first form.
func conditionOf(tool, specifier string) (where string, byName bool) {
	key, value, _ := strings.Cut(specifier, ":")
	var isKey bool
	switch tool {
	case "Bash", "PowerShell": // where ls:* is a command
		isKey = slices.Contains([]string{
			"description", "timeout", "run_in_background", "dangerouslyDisableSandbox",
		}, key)
	case "Agent", "Task": // where plugin:name is a name
		isKey = slices.Contains([]string{
			"description", "model", "isolation", "subagent_type", "run_in_background",
		}, key)
	case "Skill":
		specifier = strings.TrimSuffix(strings.TrimSuffix(specifier, " *"), ":*")
	case "Read", "Edit", "Write", "WebFetch":
	default:
		isKey = key != "" && !strings.ContainsFunc(key, func(r rune) bool { return r > 127 || !isWordByte(byte(r)) })
	}
	if byName = !isKey || value == ""; byName {
		key, value = map[string]string{
			"Agent": "subagent_type", "Task": "subagent_type", "Skill": "skill",
		}[tool], specifier
		if key == "" || value == "" || value == "*" {
			return "", false
		}
	}

	test := "== " + strconv.Quote(strings.TrimSpace(value))
	if strings.Contains(value, "*") {
		test = "matches " + strconv.Quote("(?s)^"+
			strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(value)), `\*`, ".*")+"$")
	}
	if key == "subagent_type" && value == "general-purpose" { // which is the default
		return fmt.Sprintf("!(%q in args) || args[%[1]q] %s", key, test), byName
	}
	return fmt.Sprintf("%q in args && string(args[%[1]q]) %s", key, test), byName
}

// Claude Code takes a rule's pattern whole. The permission gate takes one that looks
// like a list for each of its items as well, and an item may be the project's own directory.

// checkedRule converts the rule at n, and gives notice if it is mistyped.
func (im *importer) checkedRule(l *layer, n *jsonfile.Node, text string, action hooks.Verdict) (hooks.Rule, error) {
	r, rules, err := im.compile(l, text, action)
	if err != nil || rules.Warnings() == nil {
		return r, err
	}
	warning := rules.Warnings()[0]
	if !errors.Is(warning, policy.ErrTooWide) && !im.stopsOrdinaryCalls(rules) {
		l.notice(n, "%v", warning)
		return r, nil
	}
	tool, _ := cutRule(text)
	isCommand := tool == "Bash" || tool == "PowerShell" // whose spaces are meant
	joined := strings.Join(strings.Fields(text), "")
	r, rules, err = im.compile(l, joined, action)
	if isCommand || err != nil || rules.Warnings() != nil || im.stopsOrdinaryCalls(rules) {
		return r, fmt.Errorf("it would stop ordinary calls, as %w", warning)
	}
	l.notice(n, "%s is read without its spaces, as %s: correct it there", text, joined)
	return r, nil
}

// compile returns the rule for one of Claude's, and a policy that has only that.
func (im *importer) compile(l *layer, text string, action hooks.Verdict) (hooks.Rule, *policy.Policy, error) {
	r, err := im.rule(l, text, action)
	if err != nil {
		return r, nil, err
	}
	spec := policy.Spec{Action: action, If: r.If, Or: r.Or, Where: r.Where}
	rules, err := policy.NewPolicy(policy.Config{Rules: []policy.Spec{spec}})
	return r, rules, err
}

// stopsOrdinaryCalls tries a policy on calls that no rule would single out.
func (im *importer) stopsOrdinaryCalls(rules *policy.Policy) bool {
	const command = `{"command":"ordinary"}`
	calls := []policy.Call{{Tool: "Bash", Args: command}, {Tool: "PowerShell", Args: command}}
	for _, path := range []string{"ordinary.file", "ordinary/ordinary.file", "~/ordinary.file"} {
		args := `{"file_path":"` + path + `"}`
		calls = append(calls, policy.Call{Tool: "Read", Args: args}, policy.Call{Tool: "Write", Args: args})
	}
	return slices.ContainsFunc(calls, func(c policy.Call) bool {
		c.Dir, c.Project = im.Project, im.Project
		decision := rules.Judge(c).Verdict
		return decision >= hooks.VerdictAsk
	})
}
