package agents

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/loop/stops"
	"github.com/hooks/hooks/internal/state/digest"
	"github.com/hooks/hooks/internal/state/store"
)

const (
	answerLife = 10 * time.Minute
	noteLife   = 24 * time.Hour // of a count of stops, or a note of a hidden failure
)

// A stateDir is the directory in which the processes that answer for one
// hooks.json meet. If it is empty or cannot be used, each decides alone.
type stateDir string

func (rs Responder) state() stateDir {
	if rs.Path == "" {
		return ""
	}
	return stateDir(filepath.Join(cmp.Or(rs.scratch, filepath.Dir(rs.Path)), store.StateDir))
}

func (s stateDir) file(name string) string { return filepath.Join(string(s), name) }

func (s stateDir) usable() bool { return s != "" && os.MkdirAll(string(s), 0o700) == nil }

func younger(path string, age time.Duration) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()).Abs() < age
}

// sweep removes what has expired, at most once a minute.
func (s stateDir) sweep() {
	marker := s.file("swept")
	if younger(marker, time.Minute) || os.WriteFile(marker, []byte("\n"), 0o600) != nil {
		return
	}
	entries, _ := os.ReadDir(string(s))
	for _, entry := range entries {
		life := answerLife
		if filepath.Ext(entry.Name()) != "" {
			life = noteLife
		}
		path := s.file(entry.Name())
		isStores := entry.Name()[0] == '.' || entry.IsDir()
		if !isStores && !younger(path, life) {
			_ = os.Remove(path)
		}
	}
}

// countStops carries the registry's limit on held stops from one process to
// the next, since Codex and Letta have none. It tells the hooks whether the
// last stop was held, and returns what to do with their answer.
func (s stateDir) countStops(p *profile, c *call) func(answer) answer {
	if s == "" || c.kind != hooks.KindStop && c.kind != hooks.KindSubagentStop {
		return func(a answer) answer { return a }
	}
	path := s.file(digest.Of(string(p.agent), string(c.kind), c.tool.SessionID, c.tool.AgentID, c.tool.Dir) + ".stops")
	data, _ := os.ReadFile(path)
	held, _ := strconv.Atoi(string(data))
	active, flagged := c.payload["stop_hook_active"].(bool)
	if !flagged {
		c.payload["stop_hook_active"] = held > 0
	}
	return func(a answer) answer {
		if a.blocked() && held < stops.Limit {
			counted := s.usable() && os.WriteFile(path, []byte(strconv.Itoa(held+1)), 0o600) == nil
			if counted || flagged && !active {
				s.sweep()
				return a
			}
		}
		_ = os.Remove(path)
		if a.blocked() {
			return answer{Verdict: hooks.VerdictPass}
		}
		return a
	}
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
