package policy

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/state/copies"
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
	err := p.add(Spec{
		ID: "state/copies", Action: verdict.Deny, Lenient: true, If: rules[0], Or: rules[1:],
		Reason: "The copies of deleted files are kept here, for people alone. Ask the user to run `hooks undo`.",
	}, "the directory of copies", ".if")
	if err == nil {
		denies := p.clauses[verdict.Deny]
		denies[len(denies)-1].copies = dirs
	}
	return err
}

// findsCopies reports whether d is on the files that a find selects, and those may be copies.
// A lenient rule would pass over that, as it does not search the disk at any depth.
func (c *clause) findsCopies(s *subject, d *placedEffect) bool {
	if c.copies == nil || !d.Kind.OnPath() {
		return false
	}
	start, name, isSearch := strings.Cut(shell.Clean(d.Target), "/"+effect.Deep+"/")
	// The files of a store are JSON, or are named by their hash.
	fits := name == shell.Glob || name == effect.Some || name == shell.Glob+".json"
	if !isSearch || !fits {
		return false
	}
	return slices.ContainsFunc(c.copies, func(dir string) bool {
		_, holds := copies.Below(s.links.follow(cmp.Or(start, "/")), s.links.follow(filepath.ToSlash(dir)))
		return holds
	})
}
