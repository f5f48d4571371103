package copies

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/state/git"
	"github.com/hooks/hooks/internal/state/store"
)

// This file knows the directories that a build or an install makes again.

var (
	// generatedNames are never those of a directory of sources.
	generatedNames = []string{
		"node_modules", "bower_components", ".pnpm-store", ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache",
		".angular", ".nyc_output", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox",
		".venv", ".gradle", ".dart_tool", ".stack-work", "dist-newstyle", ".zig-cache", "DerivedData",
	}
	// outputNames may be, and count as build output only where git ignores the directory.
	outputNames = []string{
		"build", "_build", ".build", "dist", "out", ".output", "target", "bin", "obj", "vendor", "deps", "Pods", "venv",
		"coverage", "htmlcov", ".cache", "_site", "zig-out", "cmake-build-debug", "cmake-build-release",
	}
	// generatedMarks are files that a tool leaves in a directory of its own. They count as such a name does.
	generatedMarks = []string{"CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt"}

	ownLogs = []string{"hooks_calls*.jsonl*", "hooks_runs.json*", "hooks_audit.jsonl*", "hooks_faults.log*"}
)

// IsGenerated reports whether a directory of this name is never copied.
func IsGenerated(name string) bool { return slices.Contains(generatedNames, name) }

// isOwnLog reports whether a file is one of the logs that are kept beside hooks.json. An undo
// must not turn those back, nor the answers that are kept there.
func isOwnLog(name string) bool {
	return strings.Contains(name, "hooks_") && slices.ContainsFunc(ownLogs, func(glob string) bool {
		matches, _ := path.Match(glob, strings.TrimPrefix(name, ".")) // a lock's name starts with a dot
		return matches
	})
}

// leavesOut reports whether the target, which is dir or is below it, is not to be added
// now. Where git must be asked, it is left to wait.
func (v *Survey) leavesOut(dir string, t Target) bool {
	base := path.Base(dir)
	if IsGenerated(base) || base == store.StateDir || v.path(dir) == v.store {
		return true
	}
	isOutput, known := v.output[dir]
	if !known && dir != "." && (slices.Contains(outputNames, base) || v.isMarked(dir)) {
		v.unknown = append(v.unknown, dir)
		v.waiting = append(v.waiting, t)
		return true
	}
	v.output[dir] = isOutput
	return isOutput
}

func (v *Survey) isMarked(dir string) bool {
	return slices.ContainsFunc(generatedMarks, func(mark string) bool {
		_, err := os.Lstat(v.path(path.Join(dir, mark)))
		return err == nil
	})
}

// settleOutput asks git, once, about all the directories that targets wait for.
func (v *Survey) settleOutput(ctx context.Context) {
	if v.unknown == nil {
		return
	}
	dirs := slices.Compact(slices.Sorted(slices.Values(v.unknown)))
	v.unknown = nil
	for _, dir := range dirs {
		v.output[dir] = false
	}
	for _, dir := range git.Dir(v.project).Ignored(ctx, dirs) {
		v.output[dir] = true
	}
}
