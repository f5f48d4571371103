package agents

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/jsonfile"
)

// switches are an agent's own ways to keep hooks from running.
type switches struct {
	off       string   // the setting that turns all hooks off, if one does
	names     []string // of hooks that are off, or their commands
	urls      []string // if not nil, the only addresses that may be called
	variables []string // if not nil, the only ones that headers may expand
}

// flag lets the boolean n of a more local layer overrule those before it.
func (sw *switches) flag(l *layer, n *jsonfile.Node, offWhen bool) {
	if n.IsNull() {
		return
	}
	if sw.off = ""; read[bool](l, n) == offWhen {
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
	for _, l := range layers {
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

// Codex has its switch in config.toml, of which only that one line is read.
func codexSwitches(layers []*layer) (sw switches) {
	for _, l := range layers {
		config := filepath.Join(filepath.Dir(l.path), "config.toml")
		data, _ := os.ReadFile(config) // most directories have none
		table, hasHooks := "", false
		for line := range strings.Lines(string(data)) {
			line, _, _ = strings.Cut(line, "#")
			if line = strings.Join(strings.Fields(line), ""); strings.HasPrefix(line, "[") {
				table, line = strings.Trim(line, "[]")+".", ""
			}
			hasHooks = hasHooks || strings.HasPrefix(table+line, "hooks.")
			switch table + line {
			case "features.hooks=false":
				sw.off = "features.hooks in " + config
			case "features.hooks=true":
				sw.off = ""
			}
		}
		if notice := config + ": its [hooks] tables are not read: move handlers to hooks.json, and disable here what is off there"; hasHooks && !slices.Contains(l.notices, notice) {
			l.notices = append(l.notices, notice)
		}
	}
	return sw
}
