// Package git asks git what it holds, and so what it could bring back.
//
// It uses only commands that read the index and the objects. Those that compare a
// file, such as git status, would run the project's filters, so files are compared
// here: by the times in the index where git would go by them too, and else byte for byte.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A Dir is a directory in which git is run. Paths start there, and have forward slashes.
type Dir string

// command returns a git that runs no hook or fsmonitor, and fetches no missing object.
func (d Dir) command(ctx context.Context, args ...string) *exec.Cmd {
	inert := []string{"--no-optional-locks", "--no-replace-objects", "-c", "core.fsmonitor="}
	cmd := exec.CommandContext(ctx, "git", slices.Concat(inert, args)...)
	cmd.Dir = string(d)
	cmd.Env = append(cmd.Environ(), "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=")
	return cmd
}

// output returns what git has printed, even with an error.
func (d Dir) output(ctx context.Context, input string, args ...string) (string, error) {
	if d.isOutside() {
		return "", errNoRepository
	}
	var stderr bytes.Buffer
	cmd := d.command(ctx, args...)
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), err
}

var errNoRepository = errors.New("it is in no git repository")

// isOutside reports whether git is certain to find no working tree, and so need not be started.
func (d Dir) isOutside() bool {
	dir, err := filepath.EvalSymlinks(string(d))
	if err != nil || !filepath.IsAbs(dir) || os.Getenv("GIT_DIR") != "" {
		return false
	}
	for below := ""; dir != below; below, dir = dir, filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); !errors.Is(err, fs.ErrNotExist) {
			return false
		}
	}
	return true
}

// list runs a command whose records each end in a NUL.
func (d Dir) list(ctx context.Context, args ...string) ([]string, error) {
	out, err := d.output(ctx, "", args...)
	return records(out), err
}

func records(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// top returns the top of the working tree that holds d.
func (d Dir) top(ctx context.Context) (Dir, error) {
	out, err := d.output(ctx, "", "rev-parse", "--show-toplevel")
	return Dir(strings.TrimSuffix(out, "\n")), err
}

// Ignored returns those of the paths that git ignores, and below which it tracks
// nothing. Where git cannot tell, there are none.
func (d Dir) Ignored(ctx context.Context, paths []string) []string {
	var input strings.Builder
	for _, path := range paths {
		input.WriteString("./" + path + "\x00") // the dot keeps a colon from being read as magic
	}
	out, _ := d.output(ctx, input.String(), "check-ignore", "-z", "--stdin") // it fails if there are none
	ignored := records(out)
	for i, path := range ignored {
		ignored[i] = strings.TrimPrefix(path, "./")
	}
	return ignored
}
