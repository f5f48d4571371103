package script

import (
	"path"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/pattern"
	"github.com/hooks/hooks/internal/policy/shell"
)

// Workspaces returns the packages of the monorepo around p that the selectors name, by
// their names or their directories. With no selector it returns all of them.
func (r Run) Workspaces(p *Package, selectors []string) (packages []*Package) {
	root, globs := r.workspaceRoot(p)
	for _, glob := range globs {
		for _, dir := range r.members(join(root, glob)) {
			file, text, ok := r.first(dir, "package.json")
			if !ok {
				continue
			}
			if member := parsePackage(file, text); member.isSelected(selectors, root) {
				packages = append(packages, member)
			}
		}
	}
	return packages
}

// workspaceRoot returns the nearest directory at or above p that lists workspaces, and that list.
func (r Run) workspaceRoot(p *Package) (dir string, globs []string) {
	for p != nil {
		dir = path.Dir(p.file)
		globs = slices.Concat(p.workspaces, r.pnpmWorkspaces(dir))
		if globs != nil || path.Dir(dir) == dir {
			break
		}
		r.Dir = path.Dir(dir)
		p = r.Package()
	}
	return dir, globs
}

// members returns the directories of a glob, in which ** stands for one element or for two.
func (r Run) members(glob string) []string {
	dirs := r.glob(strings.ReplaceAll(glob, "**", "*"))
	if strings.Contains(glob, "**") {
		dirs = append(dirs, r.glob(strings.ReplaceAll(glob, "**", "*/*"))...)
	}
	return dirs
}

// isSelected reports whether the selectors take p in. One that starts with ! leaves packages out.
func (p *Package) isSelected(selectors []string, root string) bool {
	var narrowed, named bool
	for _, selector := range selectors {
		excluded, excludes := strings.CutPrefix(selector, "!")
		switch {
		case !excludes:
			narrowed = true
			named = named || p.matches(selector, root)
		case p.matches(excluded, root):
			return false
		}
	}
	return named || !narrowed
}

func (p *Package) matches(selector, root string) bool {
	selector = strings.TrimSuffix(strings.TrimPrefix(shell.Show(selector), "..."), "...")
	return pattern.Star(selector, p.name) || selector == path.Base(p.name) ||
		pattern.Star(join(root, selector), path.Dir(p.file))
}

// pnpmWorkspaces returns the list under "packages:" in pnpm's own file.
func (r Run) pnpmWorkspaces(dir string) (globs []string) {
	text, _ := r.Read(join(dir, "pnpm-workspace.yaml"))
	_, list, _ := strings.Cut(text, "packages:")
	for _, l := range continued(list) {
		item, _, _ := strings.Cut(l.text, "#")
		if glob, ok := strings.CutPrefix(strings.TrimSpace(item), "- "); ok {
			globs = append(globs, strings.Trim(glob, ` "'`))
		} else if strings.TrimSpace(item) != "" {
			break
		}
	}
	return globs
}
