package agents

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/config/jsonfile"
	"github.com/hooks/hooks/internal/rawjson"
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

func claudeSwitches(layers []*layer) (sw switches) {
	sw.env = map[string]string{}
	for _, l := range layers {
		if env := l.doc.Root.Get("env"); env.IsObject() {
			for _, n := range env.Items {
				sw.env[n.Key] = rawjson.Text(n.JSON()) // Claude takes a number too
			}
		}
		sw.flag(l, l.doc.Root.Get("disableAllHooks"), true)
		addList(&sw.urls, l, l.doc.Root.Get("allowedHttpHookUrls"))
		addList(&sw.variables, l, l.doc.Root.Get("httpHookAllowedEnvVars"))
	}
	return sw
}

// In Letta the user's word is final, and else either project file may switch off.
func lettaSwitches(layers []*layer) (sw switches) {
	for _, l := range layers {
		n := l.doc.Root.Get("hooks").Get("disabled")
		if sw.off == "" {
			sw.flag(l, n, true)
		}
		if l.user && !n.IsNull() {
			break
		}
	}
	return sw
}

func geminiSwitches(layers []*layer) (sw switches) {
	for _, l := range layers {
		// Older releases had both settings beside the events.
		for _, config := range []*jsonfile.Node{l.doc.Root.Get("hooks"), l.doc.Root.Get("hooksConfig")} {
			sw.flag(l, config.Get("enabled"), false)
			addList(&sw.names, l, config.Get("disabled"))
		}
	}
	return sw
}

// In Copilot the switch in a file of hooks is for that file, and the one in the
// project's settings is for all.
func copilotSwitches(layers []*layer) (sw switches) {
	const key = "disableAllHooks"
	sw.offFor = map[*jsonfile.Node]string{}
	for _, l := range layers {
		if project := l.p.projectOf(l.path); project != "" {
			for _, path := range l.p.inlineFiles(project) {
				settings := l.p.loadOrEmpty(path)
				sw.flag(settings, settings.doc.Root.Get(key), true)
			}
		}
		var own switches
		own.flag(l, l.doc.Root.Get(key), true)
		for _, h := range l.handlers {
			sw.offFor[h.Node] = own.off
		}
	}
	return sw
}

func noSwitches([]*layer) switches { return switches{} }
