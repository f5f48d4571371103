package hooks

import (
	"maps"
	"path/filepath"
	"sync"

	"github.com/hooks/hooks/internal/shell"
)

// variables fills in the {name} placeholders of one hook.
type variables struct {
	r      *Registry
	hookID string
	warned sync.Map // unknown names
}

// of returns the values for an event.
func (v *variables) of(c *Context) map[string]string {
	values := map[string]string{}
	maps.Copy(values, c.Vars)
	// A relative one would be read from the hook's folder, not the agent's.
	if !filepath.IsAbs(values["workspace"]) {
		values["workspace"] = c.workspace()
	}
	return values
}

func (v *variables) expand(s string, values map[string]string) string {
	s, unknown := shell.Expand(s, values)
	v.warnOnce(unknown)
	return s
}

func (v *variables) warnOnce(unknown []string) {
	for _, name := range unknown {
		if _, again := v.warned.LoadOrStore(name, true); !again {
			v.r.warn("the hook "+v.hookID+" has {"+name+"}, which is no variable of the event and stays as typed", nil)
		}
	}
}

// workspace returns the folder that {workspace} stands for.
func (c *Context) workspace() string { return resolve(c.workDir(), c.Vars["workspace"]) }
