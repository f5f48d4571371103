package agents

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/config/jsonfile"
)

// switches are an agent's own settings about its hooks, most of them ways to
// keep one from running.
type switches struct {
	off       string   // the setting that turns all hooks off, if one does
	names     []string // of hooks that are off, or their commands
	urls      []string // if not nil, the only addresses that may be called
	variables []string // if not nil, the only ones that headers may expand

	offFor map[*jsonfile.Node]string // the setting that turns off one handler
	env    map[string]string         // what the settings give every hook
}

// reason returns the setting that keeps the handler from running, or "".
func (sw *switches) reason(h handler) string {
	for _, key := range []string{"name", "command"} {
		if s, ok := h.Get(key).Text(); ok && slices.Contains(sw.names, s) {
			return "hooksConfig.disabled"
		} else if ok && s != "" {
			break // the command counts only for a handler with no name
		}
	}
	return cmp.Or(sw.offFor[h.Node], sw.off)
}

// flag lets the boolean n of a more local layer overrule those before it.
func (sw *switches) flag(l *layer, n *jsonfile.Node, offWhen bool) {
	if n.IsNull() {
		return
	}
	sw.off = ""
	if read[bool](l, n) == offWhen {
		sw.off = n.Path() + " in " + l.path
	}
}

// offByVariable returns the variable of the environment by which the agent passes over the layer, or "".
func (l *layer) offByVariable() string {
	names := l.p.offVariables
	if !l.user {
		names = slices.Concat(names, l.p.projectOffVariables)
	}
	for _, name := range names {
		if value := strings.ToLower(os.Getenv(name)); value == "1" || value == "true" {
			return name + " in the environment"
		}
	}
	return ""
}

func (sw *switches) allowsURL(url string) bool {
	return sw.urls == nil || slices.ContainsFunc(sw.urls, func(pattern string) bool {
		ok, _ := regexp.MatchString("^"+strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")+"$", url)
		return ok
	})
}

// addList keeps an empty list apart from none.
func addList(to *[]string, l *layer, n *jsonfile.Node) {
	if !n.IsNull() {
		*to = append(append([]string{}, *to...), read[[]string](l, n)...)
	}
}

func noSwitches([]*layer) switches { return switches{} }
