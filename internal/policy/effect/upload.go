package effect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// This file reads which commands send data to another machine.

// addUploads adds a send for each place that a command gives data to.
func (r *reader) addUploads() {
	isFetch := func(e Effect) bool { return e.Kind == Fetch }
	var around surroundings
	if slices.ContainsFunc(r.Effects, isFetch) || slices.ContainsFunc(r.Commands, (*Command).isForge) {
		around = surroundingsOf(r.Effects)
	}
	for i := range len(r.Effects) {
		switch e := &r.Effects[i]; {
		case e.Kind == Fetch && !e.Guessed && r.uploads(e, &around):
			fetch := *e // as the effects grow
			r.addSend(fetch, cmp.Or(fetch.Address, fetch.Target))
			for _, host := range slices.Concat(around.proxies, fetch.By.detours()) {
				r.addSend(fetch, host)
			}
			around.proxies = nil // once is enough
		case e.Kind == Run && e.By != nil && e.By.program != nil && e.By.program.traits != "":
			run := *e
			for _, target := range run.By.addressees(around.repositories) {
				r.addSend(run, target)
			}
		}
	}
}

// addUploadsOfFile adds a send for each fetch that a file of code has added, from an
// index on, if the file gives a request a body.
func (r *reader) addUploadsOfFile(code string, first int) {
	fetches := slices.DeleteFunc(slices.Clone(r.Effects[first:]), func(e Effect) bool { return e.Kind != Fetch })
	if len(fetches) == 0 || !hasBody(code) {
		return
	}
	for _, fetch := range fetches {
		r.addSend(fetch, cmp.Or(fetch.Address, fetch.Target))
	}
}

// detours returns the hosts to which the options of c, which may be nil, turn what it sends.
func (c *Command) detours() (hosts []string) {
	if c == nil {
		return nil
	}
	for _, o := range c.Options {
		if o.known == nil || o.known.trait != "reroutes" {
			continue
		}
		if host := reroutedTo(o.Value); host != "" {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// reroutedTo returns the host in a setting such as HostName=b, or in curl's a:80:b. For any other it returns "".
func reroutedTo(setting string) string {
	if i := strings.IndexAny(setting, "= \t"); i >= 0 {
		name, value := strings.ToLower(setting[:i]), strings.Trim(setting[i:], "= \t")
		if listed(name, "hostname proxyjump proxycommand "+proxyVariables) && value != "none" {
			return value
		}
		return ""
	}
	if parts := strings.SplitN(setting, ":", 3); len(parts) == 3 && !strings.HasPrefix(parts[2], ":") {
		return parts[2]
	}
	return ""
}

func (r *reader) addSend(cause Effect, target string) {
	send := Effect{Kind: Send, Target: target, By: cause.By, Source: cause.Source, Place: cause.Place}
	if cause.Kind == Fetch || isRemote(target) || isLink(target) {
		send.Address = target
	}
	if r.Effects[len(r.Effects)-1] != send { // a URL may have two hosts
		r.add(send)
	}
}

// uploads reports whether a fetch carries data to its host.
func (r *reader) uploads(fetch *Effect, around *surroundings) bool {
	c := fetch.By
	switch {
	case fetch.Address == "": // a socket that the shell itself opens
		return true
	case slices.ContainsFunc(r.Code, func(code string) bool { return codeUploads(code, fetch.Target) }):
		return true
	case c == nil || c.program == nil || c.hasTrait("probes"):
		return false
	case c.program.has("sends") || c.hasTrait("sends"):
		return true
	case shell.Known(fetch.Target) && around.substitutesFile(c, fetch.Source):
		return true
	case c.program.has("relays"):
		hasData := len(c.operands) > 1 && slotOf(c.program.operands, 1, len(c.operands)).role == roleData
		return hasData || c.Fed.From < c.Fed.To || c.Given != nil || around.redirectsFile(fetch.Source)
	case c.program.has("remote") && len(c.operands) > 1:
		return strings.Map(plainURLRune, strings.TrimSpace(c.operands[len(c.operands)-1])) == fetch.Address
	}
	return false
}

// uploadWords are those by which code in the usual languages gives a request a body.
var uploadWords = [...]string{".post(", ".put(", ".patch(", ".send(", ".sendall(", "data=", "body:", "body="}

func hasBody(code string) bool {
	return slices.ContainsFunc(uploadWords[:], func(word string) bool { return strings.Contains(code, word) })
}

func codeUploads(code, host string) bool {
	return hasBody(code) && strings.Contains(strings.ToLower(code), host)
}

// addressees returns whom c gives data to, beside the hosts that it is seen to contact.
func (c *Command) addressees(repositories []string) (targets []string) {
	switch {
	case c.isForge():
		targets = c.postedTo(repositories)
	case c.program.has("addresses"):
		for _, word := range c.operands {
			if strings.Contains(word, "@") || isRemote(word) {
				targets = append(targets, Recipients(word)...)
			}
		}
	}
	return targets
}

func (c *Command) isForge() bool { return c.program != nil && c.program.has("forge") }

// postedTo returns where a command of a forge posts, unless that is the project's own repository.
// The repositories are those that the environment names.
func (c *Command) postedTo(repositories []string) (targets []string) {
	if len(c.Words) < 2 {
		return nil
	}
	forge := "https://github.com/"
	if c.Program == "glab" {
		forge = "https://gitlab.com/"
	}
	noun, verb := c.Words[0], c.Words[1]
	endpoint := strings.TrimPrefix(strings.TrimPrefix(verb, "https://api.github.com"), "/")
	isAPI := noun == "api"
	switch {
	case isAPI && !c.hasFields(), !isAPI && !listed(verb, "create new edit comment note review upload"):
		return nil
	case noun == "gist", isAPI && strings.HasPrefix(endpoint, "gists"):
		return []string{"https://gist.github.com"}
	case isAPI && strings.Contains(endpoint, "://"):
		return []string{endpoint}
	case isAPI && strings.HasPrefix(endpoint, "repos/") && !strings.HasPrefix(endpoint, "repos/{owner}/{repo}"):
		return []string{forge + strings.TrimPrefix(endpoint, "repos/")}
	case !isAPI && len(c.Words) > 2 && strings.Contains(c.Words[2], "://"):
		return []string{c.Words[2]}
	}
	if option := c.last("repo"); option != nil {
		repositories = []string{option.Value}
	}
	for _, repository := range repositories {
		if strings.Count(repository, "/") == 1 {
			repository = forge + repository
		}
		targets = append(targets, repository)
	}
	return targets
}

// hasFields reports whether a call of a forge's API has a body.
func (c *Command) hasFields() bool {
	method := c.last("method")
	return c.last("field", "raw-field", "input") != nil && (method == nil || !strings.EqualFold(method.Value, "GET"))
}

// ShowsForge reports whether c may print what people have written on a forge, such as an issue.
func (c *Command) ShowsForge() bool {
	if len(c.Words) < 2 || !c.isForge() {
		return false
	}
	return listed(c.Words[0], "api search") || listed(c.Words[1], "view list ls diff status") && c.Words[0] != "auth"
}
