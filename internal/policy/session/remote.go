package session

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/state/safefile"
)

const maxGitFile = 1 << 20

// IsRemote reports whether a URL is at or below one of the git remotes of a project.
func IsRemote(project, text string) bool {
	a, ok := parseAddress(text)
	if !ok {
		return false
	}
	a.port = "" // a repository has one for each protocol
	for _, remote := range remotes(project) {
		r, ok := parseAddress(remote)
		if !ok || r.path == "" {
			continue
		}
		repository := r.host + strings.TrimSuffix(r.path, ".git")
		if slices.ContainsFunc(a.covering(), func(above string) bool {
			return strings.TrimSuffix(above, ".git") == repository
		}) {
			return true
		}
	}
	return false
}

// remotes returns the URLs of the remotes in a project's git config. It runs nothing.
func remotes(project string) (urls []string) {
	dir := filepath.Join(project, ".git")
	dir = follow(project, dir, dir) // a worktree or a submodule has a file in its place
	dir = follow(dir, filepath.Join(dir, "commondir"), dir)
	config, _ := safefile.Read(filepath.Join(dir, "config"), maxGitFile) // without it there are none
	inRemote := false
	for line := range strings.Lines(string(config)) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			inRemote = strings.HasPrefix(strings.ToLower(line), "[remote ")
		}
		key, value, _ := strings.Cut(line, "=")
		key = strings.ToLower(strings.TrimSpace(key))
		if inRemote && (key == "url" || key == "pushurl") && strings.Contains(value, ":") {
			urls = append(urls, strings.Trim(value, "\" \t"))
		}
	}
	return urls
}

// follow returns the path that one of git's files holds, from base, or else fallback.
func follow(base, file, fallback string) string {
	link, err := safefile.Read(file, maxGitFile)
	if err != nil {
		return fallback
	}
	path := strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:"))
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}
