package policy

import (
	_ "embed" // for the packs
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/state/limit"
	"github.com/hooks/hooks/internal/text"
	"github.com/hooks/hooks/internal/verdict"
)

// The packs are strings, and no [embed.FS], so that reading them copies nothing.
var (
	//go:embed packs/files.json
	filesJSON string
	//go:embed packs/git.json
	gitJSON string
	//go:embed packs/secrets.json
	secretsJSON string
	//go:embed packs/guard.json
	guardJSON string
	//go:embed packs/remote-code.json
	remoteCodeJSON string
	//go:embed packs/infra.json
	infraJSON string
	//go:embed packs/injection.json
	injectionJSON string
	//go:embed packs/windows.json
	windowsJSON string
)

// A Pack is a set of rules against one kind of danger.
type Pack struct {
	Name, About string
	Rules       []Spec
}

// defaultPack is the name that stands for all packs.
const defaultPack = "default"

// packs holds the packs, each read and compiled when it is first used.
var packs = [...]builtinPack{
	{name: "files", file: &filesJSON},
	{name: "git", file: &gitJSON},
	{name: "secrets", file: &secretsJSON},
	{name: "guard", file: &guardJSON},
	{name: "remote-code", file: &remoteCodeJSON},
	{name: "infra", file: &infraJSON},
	{name: "injection", file: &injectionJSON},
	{name: windowsPack, file: &windowsJSON},
}

type builtinPack struct {
	name    string
	file    *string
	once    sync.Once
	about   string
	clauses []*clause
	marks   map[string]MarkSpec
}

// Packs returns the built-in packs. They must not be changed.
func Packs() []Pack {
	all := make([]Pack, len(packs))
	for i := range packs {
		pack := packs[i].load()
		all[i] = Pack{Name: pack.name, About: pack.about, Rules: specsOf(pack.clauses)}
	}
	return all
}

// load reads the pack's file. A process may judge just one call, so this takes
// none of the care that a user's rules get: the tests of the packs do.
func (p *builtinPack) load() *builtinPack {
	p.once.Do(func() { p.read(*p.file) })
	return p
}

func (p *builtinPack) read(file string) {
	var except []string
	for key, raw := range rawjson.Members(file) {
		switch key {
		case "about":
			p.about = rawjson.Text(raw)
		case "except": // of every rule that follows
			except = stringList(raw)
		case "marks":
			mustDecode(raw, &p.marks)
		case "rules":
			shared := packRules(except)
			for rule := range rawjson.Elements(raw) {
				c := packClause(p.spec(rule))
				c.onlyWindows = p.name == windowsPack
				c.excepts = append(c.excepts, shared...)
				c.Except = append(c.Except, except...)
				p.clauses = append(p.clauses, c)
			}
		}
	}
}

func mustDecode(raw string, v any) {
	if err := json.Unmarshal([]byte(raw), v); err != nil {
		panic(fmt.Sprintf("the built-in setting %s: %v", raw, err))
	}
}

// packClause leaves all that it can to be compiled when it is first needed.
func packClause(spec Spec) *clause {
	if spec.Limit != nil || spec.If == "" {
		c, _, err := newClause(spec)
		if err != nil {
			panic(fmt.Sprintf("the built-in rule %s: %v", spec.ID, err))
		}
		c.own = false
		return c
	}
	c := &clause{Spec: spec, rules: packRules(append([]string{spec.If}, spec.Or...)), excepts: packRules(spec.Except)}
	if spec.Where != "" {
		c.where = packCondition(spec.Where)
	}
	return c
}

func (p *builtinPack) spec(raw string) Spec {
	spec := Spec{Action: verdict.Ask, Lenient: true}
	for key, raw := range rawjson.Members(raw) {
		switch key {
		case "id":
			spec.ID = p.name + "/" + rawjson.Text(raw)
		case "action":
			if rawjson.Text(raw) == verdict.Deny.String() {
				spec.Action = verdict.Deny
			}
		case "if":
			spec.If = rawjson.Text(raw)
		case "or":
			spec.Or = stringList(raw)
		case "except":
			spec.Except = stringList(raw)
		case "where":
			spec.Where = rawjson.Text(raw)
		case "unvouched":
			spec.Unvouched = raw == "true"
		case "shadow":
			spec.Shadow = raw == "true"
		case "limit":
			spec.Limit = &limit.Spec{}
			mustDecode(raw, spec.Limit)
		case "if_lossy":
			spec.IfLossy = raw == "true"
		case "reason":
			spec.Reason = rawjson.Text(raw)
		}
	}
	return spec
}

func stringList(raw string) (list []string) {
	for element := range rawjson.Elements(raw) {
		list = append(list, rawjson.Text(element))
	}
	return list
}

func packRules(texts []string) []*Rule {
	rules, patterns := make([]*Rule, len(texts)), make([]effectPattern, len(texts))
	for i, text := range texts {
		var err error
		if strings.HasPrefix(text, "@") {
			err = patterns[i].parse(text)
			patterns[i].postpone()
			rules[i] = &Rule{text: text, effect: &patterns[i]}
		} else {
			rules[i], err = Parse(text, "")
		}
		if err != nil {
			panic(fmt.Sprintf("the built-in rule %s: %v", text, err))
		}
	}
	return rules
}

func packNames() (names []string) {
	for i := range packs {
		names = append(names, packs[i].name)
	}
	return append(names, defaultPack)
}

func (p *Policy) addPacks(config Config) error {
	var errs []error
	names := config.Packs
	for i, name := range names {
		if known := packNames(); !slices.Contains(known, name) {
			errs = append(errs, fmt.Errorf("packs[%d] %q is no pack%s: there are %s"+text.OrUpgrade,
				i, name, text.Suggest(name, known), strings.Join(known, ", ")))
		}
	}
	for i := range packs {
		switch {
		case !slices.Contains(names, packs[i].name) && !slices.Contains(names, defaultPack):
		case packs[i].name == windowsPack && !config.adjusts(windowsPack):
			p.windows = &packs[i]
		default:
			for _, c := range packs[i].load().clauses {
				p.clauses[c.Action] = append(p.clauses[c.Action], c)
			}
			errs = append(errs, p.addMarks(packs[i].marks))
		}
	}
	return errors.Join(errs...)
}

// packRulesNamed returns the built-in rules that id stands for, whether or not they are on.
func packRulesNamed(id string) []*clause {
	name, _, _ := strings.Cut(id, "/")
	for i := range packs {
		if packs[i].name == name {
			return slices.DeleteFunc(slices.Clone(packs[i].load().clauses), func(c *clause) bool {
				return !standsFor(id, c.ID)
			})
		}
	}
	return nil
}

// standsFor reports whether an entry of off stands for the rule with that id.
func standsFor(entry, id string) bool {
	return id != "" && (id == entry || strings.HasPrefix(id, entry+"/"))
}

// switchOff drops the rules that off names. The config's own have the ids own.
// The name of a pack, or of a pack's rule, never stands for one of those: they
// may be there to take its place.
func (p *Policy) switchOff(off, own []string) error {
	var errs []error
	for i, id := range off {
		builtIn := packRulesNamed(id)
		dropped := p.drop(func(c *clause) bool {
			if len(builtIn) > 0 {
				return slices.Contains(builtIn, c)
			}
			return standsFor(id, c.ID)
		})
		for _, spared := range own {
			if len(builtIn) > 0 && standsFor(id, spared) {
				p.warnings = append(p.warnings, fmt.Errorf(
					"off[%d] %q is for built-in rules, so your own rule %q stays on: give it another id",
					i, id, spared))
			}
		}
		switch {
		case dropped:
		case len(builtIn) > 0 || id != "" && slices.Contains(own, id):
			p.warnings = append(p.warnings,
				fmt.Errorf("off[%d] %q switches nothing off, as no such rule is on: remove it", i, id))
		default:
			suggestion := text.Suggest(id, slices.Concat(own, builtInIDs()))
			errs = append(errs, fmt.Errorf(`off[%d] %q is no rule's id%s: "hooks packs" lists them`+text.OrUpgrade,
				i, id, suggestion))
		}
	}
	return errors.Join(errs...)
}

// drop removes rules, and reports whether there were any.
func (p *Policy) drop(unwanted func(*clause) bool) (dropped bool) {
	for action, clauses := range p.clauses {
		p.clauses[action] = slices.DeleteFunc(clauses, unwanted)
		dropped = dropped || len(p.clauses[action]) < len(clauses)
	}
	return dropped
}

// builtInIDs returns the names of the packs, and the ids of their rules.
func builtInIDs() (ids []string) {
	for _, pack := range Packs() {
		ids = append(ids, pack.Name)
		for _, spec := range pack.Rules {
			ids = append(ids, spec.ID)
		}
	}
	return ids
}
