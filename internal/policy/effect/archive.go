package effect

import (
	"slices"

	"github.com/hooks/hooks/internal/policy/shell"
)

// maxPacked bounds the directories that are traced through one archive.
const maxPacked = 16

// followArchives traces the directories that a call packs, through pipes and files. A
// command that sends the archive to another machine reads them. The effects of c are
// those from index first on.
func (r *reader) followArchives(c *Command, first int) {
	packs := c.root != nil && c.mode().packs
	if !packs && r.archives == nil {
		return
	}
	if r.archives == nil {
		r.archives = map[string][]string{}
	}
	effects := r.Effects[first:]
	if packs {
		c.packed = r.packedBy(c, effects)
	} else {
		c.packed = r.packedFor(c, effects)
	}
	c.packed = c.packed[:min(len(c.packed), maxPacked)]
	if c.packed == nil {
		return
	}
	for _, file := range r.step.Files {
		r.archives[shell.Clean(file)] = c.packed
	}
	for _, e := range effects {
		if e.Kind == Write {
			r.archives[shell.Clean(e.Target)] = c.packed
		}
	}
	if slices.ContainsFunc(effects, func(e Effect) bool { return e.Kind == Fetch && !isLoopback(e.Target) }) {
		for _, dir := range c.packed {
			r.add(Effect{Kind: Read, Target: dir, Tree: true})
		}
	}
}

// packedBy returns what an archiver packs. For git that is the repository.
func (r *reader) packedBy(c *Command, effects []Effect) (dirs []string) {
	if c.Program == "git" {
		if c.Words[0] == "archive" && len(c.operands) > 1 { // paths follow the commit
			return nil
		}
		return []string{r.projectOf(r.dir)}
	}
	for _, e := range effects {
		if e.Kind == Read && e.Tree {
			dirs = append(dirs, e.Target)
		}
	}
	return dirs
}

// packedFor returns what is in the archives that c reads, or that are piped to it.
func (r *reader) packedFor(c *Command, effects []Effect) []string {
	for _, e := range effects {
		if dirs := r.archives[shell.Clean(e.Target)]; e.Kind == Read && dirs != nil {
			return dirs
		}
	}
	for _, feeder := range slices.Backward(r.feeders(c)) {
		if feeder.packed != nil {
			return feeder.packed
		}
	}
	if c.host == "" {
		return nil
	}
	return r.archives[shell.Clean(r.step.Input().File)]
}
