package agents

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hooks/hooks/internal/config/jsonfile"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/state/safefile"
)

// A handler is stale if it names the place from which this hooks.json was moved or copied.

// findStale returns the stale handlers of the settings, each with the file that it names.
func (in *installation) findStale() map[*jsonfile.Node]string {
	stale := map[*jsonfile.Node]string{}
	if !in.known() {
		return stale
	}
	for _, h := range in.handlers {
		cmd, _ := h.respondLine()
		old := h.policy()
		if old == "" || cmd.Shared || cmd.Portable || safefile.Same(old, in.policy) {
			continue
		}
		if cmd.Discover == in.Discover && (in.movedFrom(old) || in.copiedFrom(old)) {
			stale[h.Node] = old
		}
	}
	return stale
}

// staleFile returns the file that the first stale handler names, or "".
func (in *installation) staleFile() string {
	for _, h := range in.handlers {
		if old := in.stale[h.Node]; old != "" {
			return old
		}
	}
	return ""
}

// root returns the directory that is moved or copied as a whole.
func (in *installation) root() string { return placesOf(in.Project).repo }

// shares reports whether a project's settings are to ask a hooks.json that is not the project's.
func (in *installation) shares() bool {
	return in.p.projectOf(in.path) != "" && !within(in.root(), filepath.Dir(in.policy))
}

func (in *installation) movedFrom(old string) bool {
	switch {
	case !isGone(old):
		return false
	case in.user:
		return isGone(filepath.Dir(old)) && filepath.Base(old) == filepath.Base(in.policy)
	case within(in.root(), old):
		return true
	}
	_, ok := in.formerRoot(old)
	return ok && isGone(filepath.Dir(old))
}

// copiedFrom reports whether old belongs to a project whose settings ask it as these do.
func (in *installation) copiedFrom(old string) bool {
	former, ok := in.formerRoot(old)
	if !ok || in.user || within(in.root(), old) {
		return false
	}
	if len(in.answering(in.policy)) > 0 && !sameContent(old, in.policy) {
		return false // they ask two policies, and to drop one could loosen them
	}
	settings, err := filepath.Rel(in.root(), in.path)
	return err == nil && len(in.p.loadOrEmpty(filepath.Join(former, settings)).answering(old)) > 0
}

// formerRoot returns the directory in which old has the place that this hooks.json has in the project.
func (in *installation) formerRoot(old string) (string, bool) {
	dir, err := filepath.Rel(realPath(in.root()), realPath(filepath.Dir(in.policy)))
	if err != nil || !filepath.IsLocal(dir) {
		return "", false
	}
	return cutDir(old, filepath.Join(dir, filepath.Base(in.policy)))
}

// lockout returns what to do about a handler for another hooks.json that is gone, or "".
// It denies every call, whatever ours say.
func (in *installation) lockout() string {
	for _, l := range in.layers() {
		for _, h := range l.handlers {
			cmd, _ := h.respondLine()
			file := h.policy()
			if file == "" || cmd.FailOpen || !isGone(file) {
				continue
			}
			undo := shell.Join([]string{"hooks", "-f", file, "uninstall", "--agent", cmd.Agent, "--settings", l.path})
			return fmt.Sprintf("a handler denies every call, because %s is gone: restore it, or run %s", file, undo)
		}
	}
	return ""
}

func isGone(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func sameContent(a, b string) bool {
	first, errA := safefile.Read(a, safefile.MaxSize)
	second, errB := safefile.Read(b, safefile.MaxSize)
	return errA == nil && errB == nil && bytes.Equal(first, second)
}
