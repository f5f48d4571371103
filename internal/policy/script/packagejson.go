package script

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hooks/hooks/internal/policy/shell"
)

// A Package is a package.json.
type Package struct {
	file       string
	name       string
	scripts    map[string]line
	order      []string // of the scripts
	workspaces []string // globs of directories
}

// Package returns the nearest package.json at or above the directory, or nil.
func (r Run) Package() *Package {
	file, text, ok := r.find(r.Dir, "package.json")
	if !ok {
		return nil
	}
	return parsePackage(file, text)
}

// parsePackage reads as far as the text is JSON, since it may be the start of a long file.
func parsePackage(file, text string) *Package {
	p := &Package{file: file, scripts: map[string]line{}}
	d := json.NewDecoder(strings.NewReader(text))
	number, counted := 1, 0
	members(d, func(key string) error {
		switch key {
		case "name":
			return d.Decode(&p.name)
		case "workspaces":
			return p.decodeWorkspaces(d)
		case "scripts":
			members(d, func(name string) error {
				number += strings.Count(text[counted:d.InputOffset()], "\n")
				counted = int(d.InputOffset())
				return p.decodeScript(d, name, number)
			})
			return nil
		}
		return d.Decode(new(json.RawMessage))
	})
	return p
}

// members calls decode for the value of each member of the object that comes next.
func members(d *json.Decoder, decode func(key string) error) {
	if opening, _ := d.Token(); opening != json.Delim('{') {
		return
	}
	for {
		token, _ := d.Token()
		if key, ok := token.(string); !ok || decode(key) != nil {
			return
		}
	}
}

func (p *Package) decodeScript(d *json.Decoder, name string, number int) error {
	var value any
	err := d.Decode(&value)
	if script, ok := value.(string); ok {
		p.scripts[name] = line{plain(script), number}
		p.order = append(p.order, name)
	}
	return err
}

// decodeWorkspaces takes a list, or an object with the list under "packages".
func (p *Package) decodeWorkspaces(d *json.Decoder) error {
	var raw json.RawMessage
	if err := d.Decode(&raw); err != nil {
		return err
	}
	var object struct{ Packages []string }
	if json.Unmarshal(raw, &p.workspaces) != nil && json.Unmarshal(raw, &object) == nil {
		p.workspaces = object.Packages
	}
	return nil
}

// Has reports whether the package has a script of that name.
func (p *Package) Has(name string) bool {
	_, ok := p.scripts[name]
	return ok
}

// Matching returns the names of the scripts that a glob stands for. A * ends at a colon.
func (p *Package) Matching(glob string) (names []string) {
	if !strings.Contains(glob, "*") {
		return []string{glob}
	}
	slashed := strings.NewReplacer(":", "/", "/", ":")
	for _, name := range p.order {
		if ok, _ := doublestar.Match(slashed.Replace(glob), slashed.Replace(name)); ok {
			names = append(names, name)
		}
	}
	return names
}

// Script returns one script with arguments after it, or nothing.
func (p *Package) Script(name string, args ...string) []shell.Excerpt {
	script, ok := p.scripts[name]
	if !ok {
		return nil
	}
	x := shell.Excerpt{Path: p.file, Line: script.number, Text: script.text, Dir: path.Dir(p.file)}
	if len(args) > 0 {
		x.Text += ` "$@"`
		x.Params = slices.Concat([]string{"sh"}, args)
	}
	return []shell.Excerpt{x}
}

// Lifecycle returns a script between those that run before and after it.
func (p *Package) Lifecycle(name string, args ...string) []shell.Excerpt {
	return slices.Concat(p.Script("pre"+name), p.Script(name, args...), p.Script("post"+name))
}
