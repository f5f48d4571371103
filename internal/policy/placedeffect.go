package policy

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/shell"
)

// placedEffects holds the effects of a call, made ready for patterns.
type placedEffects struct {
	*effect.Reading
	all      []placedEffect
	kinds    kindSet                  // of all
	programs sketch                   // that cause them
	anchors  [anchorCount][]splitPath // see [subject.anchor]
	entries  int                      // of directories, read so far
}

// A placedEffect is one effect. One on a path has a placedEffect for each place that
// the path may lead to, so that an exception for a link does not cover its target.
type placedEffect struct {
	*effect.Effect
	kind  kindSet
	place splitPath
	lacks pairSet // of the folded place; it may be left empty
	// listed holds the effects for the files on disk that a glob names.
	listed []placedEffect
	looked bool
}

func (s *subject) effects() *placedEffects {
	if s.placed != nil {
		return s.placed
	}
	d := &placedEffects{Reading: s.reading()}
	d.all = make([]placedEffect, 0, len(d.Effects))
	for i := range d.Effects {
		if e := &d.Effects[i]; e.Kind.OnPath() {
			d.all = s.appendPlaces(d.all, e, e.Target)
		} else {
			d.all = append(d.all, placedEffect{Effect: e, kind: kindBit(e.Kind)})
		}
	}
	for i := range d.all {
		d.kinds |= d.all[i].kind
	}
	for _, c := range d.Commands {
		d.programs |= sketchOf(c.Base) | sketchOf(c.Program)
	}
	s.placed = d
	return d
}

// anchor returns the elements of an anchor's directory, as it is spelled and
// with links followed.
func (s *subject) anchor(a anchor) []splitPath {
	if s.placed.anchors[a] != nil {
		return s.placed.anchors[a]
	}
	dir := "/"
	switch a {
	case atHome:
		if dir = effect.Home(); dir == "" {
			dir = shell.Unknown // as ~ is in the call's own paths
		}
	case atTemp:
		dir = filepath.ToSlash(os.TempDir())
	case atProject:
		dir = filepath.ToSlash(s.projectDir())
	}
	if a != atRoot {
		dir = s.onDrive(dir, false)
	}
	dir = path.Clean(dir)
	for _, spelled := range slices.Compact([]string{dir, s.links.follow(dir)}) {
		s.placed.anchors[a] = append(s.placed.anchors[a], split(spelled))
	}
	return s.placed.anchors[a]
}

// maxWildcards bounds the elements of a path that are matched as wildcards, each of
// which multiplies the ways to match it.
const maxWildcards = 4

// appendPlaces appends the effect for each place that the path of e may lead to.
func (s *subject) appendPlaces(effects []placedEffect, e *effect.Effect, target string) []placedEffect {
	target = s.onDrive(target, e.Source != "")
	clean := shell.Clean(target)
	places := []string{clean, s.links.follow(clean)}
	// To remove a link does nothing to what it points at.
	if dir, name := path.Split(clean); e.Removes() && !strings.HasSuffix(target, "/") && name != "" && dir != "" {
		places[1] = path.Join(s.links.follow(path.Clean(dir)), name)
	}
	if strings.Contains(target, "/..") && shell.Known(target) {
		resolved, _ := resolve(filepath.FromSlash(target))
		places = append(places, filepath.ToSlash(resolved))
	}
	for _, place := range slices.Compact(places) {
		parts := elements(place)
		var wildcards []int
		for i, part := range parts {
			if isWide(part) {
				wildcards = append(wildcards, i)
			}
		}
		if len(wildcards) > maxWildcards {
			parts = slices.Replace(parts, wildcards[0], wildcards[len(wildcards)-1]+1, shell.Unknown)
		}
		placed := placedEffect{Effect: e, kind: kindBit(e.Kind), place: bothCases(parts)}
		placed.lacks = pairsLacking(&placed)
		effects = append(effects, placed)
	}
	return effects
}

// isWide reports whether an element of a path may stand for several.
func isWide(part string) bool {
	return part == effect.Deep || strings.ContainsAny(part, shell.Variables)
}

// maxEntries bounds the files that the globs of one call are tried on.
const maxEntries = 50_000

// onDisk returns the effect for each file that the globs in d's path name now.
func (s *subject) onDisk(d *placedEffect) []placedEffect {
	if d.looked || !d.Kind.OnPath() {
		return d.listed
	}
	d.looked = true
	target := strings.ReplaceAll(shell.Clean(s.onDrive(d.Target, d.Source != "")), effect.Deep+"/", "")
	if shell.Known(target) || !shell.Known(strings.SplitAfter(target, "/")[0]) || isRemote(target) {
		return nil
	}
	found := []string{""}
	for part := range strings.SplitAfterSeq(target, "/") {
		name := strings.TrimSuffix(part, "/")
		if isWide(name) || name == effect.Some {
			return nil
		}
		var next []string
		for _, dir := range found {
			for _, match := range s.expand(dir, name) {
				next = append(next, dir+match+part[len(name):])
			}
		}
		found = next
	}
	for _, file := range found {
		d.listed = append(d.listed, placedEffect{Effect: d.Effect, kind: d.kind, place: split(file)})
	}
	return d.listed
}

// expand returns the names in dir that a shell would find for one element of a path.
func (s *subject) expand(dir, glob string) (names []string) {
	if shell.Known(glob) {
		return []string{glob}
	}
	if s.placed.entries > maxEntries {
		return nil
	}
	entries, _ := os.ReadDir(dir) // a shell that cannot list it finds no file either
	if s.placed.entries += len(entries) + 1; s.placed.entries > maxEntries {
		s.placed.Doubt = cmp.Or(s.placed.Doubt, "its globs range over too many files")
		return nil
	}
	for _, entry := range entries {
		if n := entry.Name(); !hides(glob, n) && overlap(glob, n) {
			names = append(names, n)
		}
	}
	return names
}

// hides reports whether a shell's glob passes over a name for its leading dot.
func hides(glob, name string) bool {
	return strings.HasPrefix(name, ".") &&
		(strings.HasPrefix(glob, shell.Glob) || strings.HasPrefix(glob, shell.GlobOne))
}
