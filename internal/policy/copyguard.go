package policy

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/verdict"
)

// GuardsFiles reports whether a rule of the files pack is on. Copies are kept where one is.
func (p *Policy) GuardsFiles() bool {
	ofPack := func(c *clause) bool { return !c.own && standsFor("files", c.ID) }
	return slices.ContainsFunc(p.clauses[verdict.Deny], ofPack) || slices.ContainsFunc(p.clauses[verdict.Ask], ofPack)
}

// guardCopies denies every call that reads or changes the directories of copies. No setting
// takes this rule out of the files pack, since those hold the .env files of all projects.
func (p *Policy) guardCopies(dirs []string) error {
	if len(dirs) == 0 || !p.GuardsFiles() {
		return nil
	}
	var rules []string
	for _, dir := range dirs {
		pattern := escapeMeta(filepath.ToSlash(dir))
		if below, ok := strings.CutPrefix(filepath.ToSlash(dir), effect.Home()+"/"); ok && effect.Home() != "" {
			pattern = "~/" + escapeMeta(below)
		}
		rules = append(rules, "@read|@write("+pattern+")")
	}
	return p.add(Spec{
		ID: "state/copies", Action: verdict.Deny, Lenient: true, If: rules[0], Or: rules[1:],
		Reason: "The copies of deleted files are kept here, for people alone. Ask the user to run `hooks undo`.",
	}, "the directory of copies", ".if")
}
