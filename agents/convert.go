package agents

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/config/jsonfile"
	"github.com/hooks/hooks/internal/runner/dialect"
	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/state/digest"
	"github.com/hooks/hooks/internal/text"
)

// An importer turns an agent's handlers into hooks.
type importer struct {
	ImportOptions
	p                      *profile
	pluginRoot, pluginData string
	switches               switches
	rulePrefixes           []string // start the ids of the rules that an import replaces
}

// convert takes layers from the user's to the most local.
func (im *importer) convert(layers []*layer) ([]hooks.Hook, error) {
	if len(layers) == 0 {
		return nil, nil
	}
	im.switches = im.p.switches(layers)
	if im.p.localFirst {
		layers = slices.Clone(layers)
		slices.Reverse(layers)
	}
	// The library itself says what it can run.
	trial, err := hooks.New()
	if err != nil {
		return nil, err
	}
	defer trial.Close()

	var all []hooks.Hook
	var errs []error
	inOrder := map[hooks.Kind]bool{}
	seen := map[string]bool{}
	for _, l := range layers {
		digest := im.p.digest(l)
		if len(l.handlers) == 0 && l.data != nil && (im.File != "" || !isTOML(l.path)) && !im.Permissions {
			l.notices = append(l.notices, l.path+": it holds no hook to import")
		}
		if env := l.doc.Root.Get("env"); env != nil && im.switches.env == nil {
			l.notice(env, "left out: %s does not give these to its hooks", im.p.title)
		}
		for _, src := range l.handlers {
			if src.loops() {
				l.notice(src.Node, "skipped: it calls this library, and would form a loop")
				continue
			} else if im.p.guardsOnly(src.event) {
				l.noKind(src.groups)
				continue
			}
			sequential := read[bool](l, src.group.Get("sequential"))
			h, err := im.hook(l, src)
			if err == nil {
				err = try(trial, h)
			}
			switch gate := h.Kind.Class() == hooks.ClassGate && !h.Disabled && !h.Async; {
			case len(l.errs) > 0:
			case err != nil && gate && !im.SkipUnsupported:
				errs = append(errs, errors.New(l.at(src.Node,
					"%v; to go on without this gate, skip what is unsupported", err)))
			case err != nil:
				l.notice(src.Node, "skipped: %v", err)
			case seen[h.ID]:
				l.notice(src.Node, "skipped: it repeats an earlier handler")
			default:
				seen[h.ID] = true
				inOrder[h.Kind] = inOrder[h.Kind] || sequential
				h.Order = 100 + len(all)
				h.Origin = &hooks.Origin{File: l.path, Digest: digest, Order: h.Order, Disabled: h.Disabled}
				all = append(all, h)
			}
		}
		errs = append(errs, l.errs...)
	}
	for i := range all {
		all[i].Parallel = all[i].Parallel && !inOrder[all[i].Kind]
	}
	return all, errors.Join(errs...)
}

// try returns why a registry would refuse h.
func try(r *hooks.Registry, h hooks.Hook) error {
	h.ID = ""
	h, err := r.Handle(h, nil)
	if err != nil {
		return cmp.Or(errors.Unwrap(err), err)
	}
	return r.Remove(h.ID)
}

// hook converts one handler. What is invalid becomes an error of the layer.
// The error says why a valid one cannot run here.
func (im *importer) hook(l *layer, src handler) (h hooks.Hook, err error) {
	p, e := im.p, src.event
	get := func(key string) *jsonfile.Node {
		if slices.Contains(p.keys, key) {
			return src.Get(key)
		}
		return nil
	}
	required := func(key string) string {
		s := read[string](l, src.Get(key))
		if strings.TrimSpace(s) == "" {
			l.errorf(src.Node, "%q must not be empty", key)
		}
		return s
	}
	h = hooks.Hook{
		Kind:        hooks.Kind(e.Kind),
		On:          hooks.When(e.On),
		Dialect:     p.dialect().NameFor(e),
		Dir:         im.Project,
		Parallel:    e.Parallel,
		Match:       read[string](l, src.group.Get("matcher")),
		If:          read[string](l, get("if")),
		Description: cmp.Or(read[string](l, src.Get("description")), read[string](l, get("statusMessage"))),
		Async:       read[bool](l, get("async")),
		Timeout:     im.timeout(l, src),
	}
	h.Async = read[bool](l, get("asyncRewake")) || h.Async
	read[bool](l, get("once"))
	read[bool](l, get("quiet"))

	off := im.switches.reason(src)
	switch kind := src.typ(); {
	case slices.Contains(p.otherTypes, kind):
		err = fmt.Errorf("a handler of type %q cannot run here", kind)
	case p.types != nil && !slices.Contains(p.types, kind):
		l.errorf(src.Node, `"type" must be one of %s`, strings.Join(slices.Concat(p.types, p.otherTypes), ", "))
	case kind == "prompt":
		h.Prompt, h.Model = required("prompt"), read[string](l, get("model"))
	case kind == "http":
		h.URL = required("url")
		im.endpoint(&h, l, src)
		if !im.switches.allowsURL(h.URL) {
			off = "allowedHttpHookUrls"
		}
	default:
		key := src.commandKey()
		h.Command = required(key)
		if key == "powershell" || key == "windows" || read[string](l, get("shell")) == "powershell" {
			err = errors.New("a PowerShell command cannot run here")
		}
		if h.Args = read[[]string](l, get("args")); key == "exec" && h.Args == nil {
			h.Args = []string{}
		}
		h.Env = read[map[string]string](l, get("env"))
		if dir := read[string](l, get("cwd")); dir != "" {
			h.Dir = resolve(im.Project, dir)
		} else if l.user && p.runsBesideUserFile {
			h.Dir = filepath.Dir(l.path)
		}
	}

	name := read[string](l, get("name"))
	action := h.Command + h.URL + h.Prompt
	identity := []string{l.path, e.Name, h.Match, h.If, name, action, fmt.Sprintf("%q %t", h.Args, h.Async)}
	h.ID = fmt.Sprintf("user:%s-%s-%s", p.agent, strings.ToLower(e.Name), digest.Of(identity...)[:8])
	if h.Where, _ = conditionOf(cutRule(h.If)); h.Where != "" {
		h.If, _ = cutRule(h.If)
	}
	h.Name = cmp.Or(name, strings.TrimSpace(text.Head(e.Name+" "+h.Match, 60)))
	if h.Command != "" {
		im.command(&h)
	}
	im.passEnv(&h, l, src)

	blocks := read[string](l, get("onFailure")) == "block" || read[bool](l, get("failClosed"))
	switch class := h.Kind.Class(); {
	case h.Async:
	case blocks && class == hooks.ClassVeto && h.Kind != hooks.KindStop && h.Kind != hooks.KindSubagentStop:
		h.OnFailure = hooks.FailureBlock
	case !blocks && class == hooks.ClassGate && im.FailOpen:
		h.OnFailure = hooks.FailureContinue
	}
	if h.If != "" && e.Subject != dialect.ToolName {
		err = fmt.Errorf(`%s never runs a handler with "if" on this event`, p.title)
	}
	h.Disabled = off != ""
	if err == nil {
		if h.Disabled {
			l.notice(src.Node, "imported disabled, because of %s", off)
		}
		l.unknownKeys(src.Node, append([]string{"type", "command", "timeout", "description"}, p.keys...))
		if src.group != src.Node {
			l.unknownKeys(src.group, []string{"matcher", "hooks", "sequential", "description"})
		}
	}
	return h, err
}

func (l *layer) unknownKeys(n *jsonfile.Node, known []string) {
	for _, item := range n.Items {
		if !slices.ContainsFunc(known, func(key string) bool { return strings.EqualFold(key, item.Key) }) {
			l.notice(item, "has no effect here%s", text.Suggest(item.Key, known))
		}
	}
}

// timeout returns 0 for the agent's default.
func (im *importer) timeout(l *layer, src handler) time.Duration {
	n, unit := src.timeout(), im.p.dialect().Unit
	amount := read[float64](l, n)
	switch {
	case amount < 0:
		l.errorf(n, "must not be negative")
	case im.p.wholeSeconds && amount != math.Trunc(amount):
		l.errorf(n, "must be a whole number of seconds")
	case im.p.wholeSeconds && !n.IsNull():
		amount = max(amount, 1)
	case amount > 0 && amount < 500 && unit == time.Millisecond:
		l.notice(n, "%s reads this as %g milliseconds, which few commands can meet", im.p.title, amount)
	}
	return im.p.duration(amount)
}

func (im *importer) endpoint(h *hooks.Hook, l *layer, src handler) {
	if headers := read[map[string]string](l, src.Get("headers")); len(headers) > 0 {
		h.Headers = headers
	}
	for _, name := range read[[]string](l, src.Get("allowedEnvVars")) {
		// Here it would be a glob, and there it names nothing.
		if !strings.ContainsAny(name, `*?[\`) &&
			(im.switches.variables == nil || slices.Contains(im.switches.variables, name)) {
			h.PassEnv = append(h.PassEnv, name)
		}
	}
	rest, plain := strings.CutPrefix(strings.ToLower(h.URL), "http://")
	host, _, _ := strings.Cut(rest+"/", "/")
	if host, _, _ = strings.Cut(host, ":"); plain && host != "localhost" && host != "127.0.0.1" {
		h.AllowHTTP = true
		l.notice(src.Node, `its address is plain http, so it has "allow_http": prefer https`)
	}
}

// passEnv gives h the variables that the settings set for every hook. A secret
// is copied only for a hook that names it, since hooks.json is often committed.
func (im *importer) passEnv(h *hooks.Hook, l *layer, src handler) {
	for _, name := range slices.Sorted(maps.Keys(im.switches.env)) {
		value := im.switches.env[name]
		pair := name + "=" + value
		secret := redact.New().String(pair) != pair
		switch _, set := h.Env[name]; {
		case set:
		case h.Command == "" && slices.Contains(h.PassEnv, name):
			l.notice(src.Node, "its headers take %s from the host's environment, not from the settings: "+
				"export it there", name)
		case h.Command == "":
		case secret && !strings.Contains(strings.Join(append(h.Args, h.Command), " "), name):
			l.notice(l.doc.Root.Get("hooks"),
				"the variable %s looks like a secret, and is not copied: export it, if a hook needs it", name)
		default:
			if secret {
				l.notice(src.Node, "the variable %s looks like a secret, and is copied for this hook: "+
					"do not commit hooks.json", name)
			}
			if h.Env == nil {
				h.Env = map[string]string{}
			}
			h.Env[name] = value
		}
	}
}

// command gives h the variables that the agent would.
func (im *importer) command(h *hooks.Hook) {
	placeholders := []string{"${CLAUDE_PROJECT_DIR}", im.Project}
	set := func(names []string, value string) {
		for _, name := range names {
			if value != "" {
				if h.Env == nil {
					h.Env = map[string]string{}
				}
				h.Env[name], placeholders = value, append(placeholders, "${"+name+"}", value)
			}
		}
	}
	set(im.p.pluginRoots, im.pluginRoot)
	set(im.p.pluginData, im.pluginData)
	if h.Dir != im.Project {
		set([]string{im.p.projectVariable, "CLAUDE_PROJECT_DIR"}, im.Project)
	}

	if h.Shell = h.Args == nil; h.Shell {
		h.Command = quoteReferences(h.Command, im.p.pasted)
		if im.p.expandsDollar {
			h.Command = strings.ReplaceAll(h.Command, "${/}", "/")
		}
	} else {
		fill := strings.NewReplacer(placeholders...).Replace
		h.Command = fill(h.Command)
		for i, arg := range h.Args {
			h.Args[i] = fill(arg)
		}
	}
	if im.Prestart && !h.Async {
		h.Mode = hooks.ModePrestart
	}
}
