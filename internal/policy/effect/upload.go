package effect

import (
	"cmp"
	"slices"
	"strings"
)

// This file reads which commands send data to another machine.

// addUploads adds a send for each place that a command gives data to.
func (r *reader) addUploads() {
	for i := range len(r.Effects) {
		switch e := &r.Effects[i]; {
		case e.Kind == Fetch && !e.Guessed && r.uploads(e):
			r.addSend(*e, cmp.Or(e.Address, e.Target))
		case e.Kind == Run && e.By != nil && e.By.program != nil && e.By.program.traits != "":
			run := *e // as the effects grow
			for _, target := range run.By.addressees() {
				r.addSend(run, target)
			}
		}
	}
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
func (r *reader) uploads(fetch *Effect) bool {
	c := fetch.By
	switch {
	case fetch.Address == "": // a socket that the shell itself opens
		return true
	case slices.ContainsFunc(r.Code, func(code string) bool { return codeUploads(code, fetch.Target) }):
		return true
	case c == nil || c.program == nil:
		return false
	case c.program.has("sends") || c.hasTrait("sends"):
		return true
	case c.program.has("relays"):
		hasData := len(c.operands) > 1 && slotOf(c.program.operands, 1, len(c.operands)).role == roleData
		return hasData || c.Fed.From < c.Fed.To || c.Given != nil || strings.Contains(fetch.Source, "<")
	case c.program.has("remote") && len(c.operands) > 1:
		return strings.Map(plainURLRune, strings.TrimSpace(c.operands[len(c.operands)-1])) == fetch.Address
	}
	return false
}

// uploadWords are those by which code in the usual languages gives a request a body.
var uploadWords = [...]string{".post(", ".put(", ".patch(", ".send(", ".sendall(", "data=", "body:", "body="}

func codeUploads(code, host string) bool {
	has := func(word string) bool { return strings.Contains(code, word) }
	return slices.ContainsFunc(uploadWords[:], has) && strings.Contains(strings.ToLower(code), host)
}

// addressees returns whom c gives data to, beside the hosts that it is seen to contact.
func (c *Command) addressees() (targets []string) {
	switch {
	case c.program.has("forge"):
		if target := c.postedTo(); target != "" {
			targets = append(targets, target)
		}
	case c.program.has("addresses"):
		for _, word := range c.operands {
			if strings.Contains(word, "@") || isRemote(word) {
				targets = append(targets, Recipients(word)...)
			}
		}
	}
	return targets
}

// postedTo returns where a command of a forge posts, unless that is the project's own repository.
func (c *Command) postedTo() string {
	if len(c.Words) < 2 {
		return ""
	}
	forge := "https://github.com/"
	if c.Program == "glab" {
		forge = "https://gitlab.com/"
	}
	noun, verb := c.Words[0], c.Words[1]
	if noun == "api" {
		return c.postedByAPI(forge, strings.TrimPrefix(verb, "/"))
	}
	switch repository := c.last("repo"); {
	case !listed(verb, "create new edit comment note review upload"):
	case noun == "gist":
		return "https://gist.github.com"
	case len(c.Words) > 2 && strings.Contains(c.Words[2], "://"):
		return c.Words[2]
	case repository != nil && strings.Count(repository.Value, "/") == 1:
		return forge + repository.Value
	case repository != nil:
		return repository.Value
	}
	return ""
}

func (c *Command) postedByAPI(forge, endpoint string) string {
	method := c.last("method")
	if c.last("field", "raw-field", "input") == nil || method != nil && strings.EqualFold(method.Value, "GET") {
		return ""
	}
	if strings.HasPrefix(endpoint, "gists") {
		return "https://gist.github.com"
	}
	if path, ok := strings.CutPrefix(endpoint, "repos/"); ok && !strings.HasPrefix(path, "{owner}/{repo}") {
		return forge + path
	}
	return ""
}

// ShowsForge reports whether c may print what people have written on a forge, such as an issue.
func (c *Command) ShowsForge() bool {
	if c.program == nil || len(c.Words) < 2 || !c.program.has("forge") {
		return false
	}
	return listed(c.Words[0], "api search") || listed(c.Words[1], "view list ls diff status") && c.Words[0] != "auth"
}
