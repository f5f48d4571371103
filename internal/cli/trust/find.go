package trust

import (
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/config/jsonfile"
	"github.com/hooks/hooks/internal/state/safefile"
)

// Find returns the nearest hooks.json at or above dir, or "". It passes over an agent's
// own file of that name, and one that another user has put where all can write.
// It goes further than [Upward], since a file that it finds can only tighten the user's.
func Find(dir string) string {
	if dir == "" {
		return ""
	}
	for dir, _ = filepath.Abs(dir); ; dir = filepath.Dir(dir) {
		file := filepath.Join(dir, "hooks.json")
		if HasPolicy(dir) && (!isPublic(dir) || isMine(file)) {
			return file
		} else if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// Upward yields the absolute path dir, and then each directory above it that may be the
// root of its project. Those end with a repository's root, and before the home directory,
// one that all can write to, and one that is another user's or has such a hooks.json.
func Upward(dir string) iter.Seq[string] {
	home, _ := os.UserHomeDir()
	return func(yield func(string) bool) {
		for dir := dir; yield(dir) && !has(dir, ".git") && !safefile.Same(dir, home); {
			parent := filepath.Dir(dir)
			strangers := !isMine(parent) || has(parent, "hooks.json") && !isMine(filepath.Join(parent, "hooks.json"))
			if parent == dir || safefile.Same(parent, home) || isPublic(parent) || strangers {
				return
			}
			dir = parent
		}
	}
}

// HasPolicy reports whether dir has a hooks.json that is not an agent's or a plugin's.
// Those have their events under "hooks". A file that is broken counts, unless its place
// says whose it is.
func HasPolicy(dir string) bool {
	if !has(dir, "hooks.json") {
		return false
	}
	data, _ := safefile.Read(filepath.Join(dir, "hooks.json"), safefile.MaxSize)
	if doc, err := jsonfile.Parse(data); err == nil && doc.Root != nil && len(doc.Root.Items) > 0 {
		ours := func(key string) bool { return doc.Root.Get(key) != nil }
		isPolicy := slices.ContainsFunc([]string{"custom", "overrides", "extends"}, ours)
		return isPolicy || !doc.Root.Get("hooks").IsObject()
	}
	return !slices.ContainsFunc([]string{"/.codex", "/.cursor", "/.github/hooks", "/.copilot/hooks"},
		func(place string) bool { return strings.HasSuffix(filepath.ToSlash(dir), place) })
}

func has(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}
