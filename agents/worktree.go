package agents

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/hooks/hooks/internal/state/safefile"
)

// Settings that are committed reach each git worktree with the path of the checkout
// in which they were installed. There they mean the worktree's own hooks.json.

// inWorktree returns the hooks.json that the caller's handler means by the absolute path file.
func (req Request) inWorktree(file string) string {
	p, err := req.Agent.profile()
	if err != nil || counterpart(file, cmp.Or(getenv(req.Env, p.projectVariable), req.Dir)) == "" {
		return file
	}
	for _, path := range p.layers(req.project(p)) {
		for _, h := range p.loadOrEmpty(path).handlers {
			if cmd, ok := h.respondLine(); ok && cmd.File == file {
				return h.policy()
			}
		}
	}
	return file
}

// counterpart returns the file that the checkout around dir has in place of one in
// another checkout of the same repository, or "".
func counterpart(file, dir string) string {
	here, there := placesOf(dir).repo, placesOf(filepath.Dir(file)).repo
	if safefile.Same(here, there) || !safefile.Same(commonGitDir(here), commonGitDir(there)) {
		return ""
	}
	rel, err := filepath.Rel(there, file)
	if err != nil || isGone(filepath.Join(here, rel)) {
		return ""
	}
	return filepath.Join(here, rel)
}

// commonGitDir returns the directory that all worktrees of a checkout's repository share.
func commonGitDir(checkout string) string {
	dir := filepath.Join(checkout, ".git")
	if link, err := safefile.Read(dir, safefile.MaxSize); err == nil {
		dir = resolve(checkout, strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:")))
	}
	if link, err := safefile.Read(filepath.Join(dir, "commondir"), safefile.MaxSize); err == nil {
		dir = resolve(dir, strings.TrimSpace(string(link)))
	}
	return dir
}
