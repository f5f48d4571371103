package mcpsettings

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/config/jsonfile"
	"github.com/hooks/hooks/internal/rawjson"
)

// An entry is one server in the settings. Behind the proxy its arguments are
//
//	-f POLICY mcp --name NAME --client-session [--was KEY=VALUE]... -- COMMAND ARGS...
//	-f POLICY mcp --name NAME --client-session [--was KEY=VALUE]... --url URL [--header HEADER]... [--allow-http]
//
// The proxy ignores --was. It notes what the entry had, where the rest cannot tell.
type entry struct{ *jsonfile.Node }

const (
	flagWas           = "--was"
	flagClientSession = "--client-session"

	wasEmptyArgs = "args=[]"
	wasNullArgs  = "args=null"
)

// leadLength is how many arguments of [entry.lead] a proxy must have. A person may take out the last.
const leadLength = 5

// lead returns the arguments that every proxy starts with, as JSON.
func (e entry) lead(p Proxy) []string {
	return quoted("-f", p.Policy, "mcp", "--name", e.Key, flagClientSession)
}

func quoted(words ...string) (literals []string) {
	for _, word := range words {
		literals = append(literals, rawjson.Quote(word))
	}
	return literals
}

func array(literals []string) string { return "[" + strings.Join(literals, ", ") + "]" }

// member returns the one with exactly this key, as clients read no other, or nil.
func (e entry) member(key string) *jsonfile.Node {
	if n := e.Get(key); n != nil && n.Key == key {
		return n
	}
	return nil
}

func (e entry) text(key string) string {
	s, _ := e.member(key).Text()
	return s
}

// args returns the arguments, with "" for one that is no string.
func (e entry) args() (words []string) {
	if list := e.member("args"); list.IsArray() {
		for _, item := range list.Items {
			word, _ := item.Text()
			words = append(words, word)
		}
	}
	return words
}

// policy returns the policy of the proxy that the server is behind, if the entry has the form that Install gives it.
func (e entry) policy() (path string, ok bool) {
	args := e.args()
	if len(args) < leadLength+2 || args[0] != "-f" || args[2] != "mcp" || args[3] != "--name" {
		return "", false
	}
	return args[1], e.text("command") != ""
}

// point makes an entry that is behind a proxy use this one.
func (e entry) point(p Proxy) {
	if e.text("command") != p.Binary {
		e.member("command").Replace(rawjson.Quote(p.Binary))
	}
	if e.args()[1] != p.Policy {
		e.member("args").Items[1].Replace(rawjson.Quote(p.Policy))
	}
}

// checkWrappable returns what keeps a server of any kind from working behind the proxy.
func (e entry) checkWrappable() error {
	program := path.Base(strings.ReplaceAll(e.text("command"), `\`, "/"))
	switch {
	case strings.TrimSuffix(program, ".exe") == "hooks" && slices.Contains(e.args(), "mcp"):
		return errors.New("it is behind a proxy that was set up by hand")
	case e.Key == "" || strings.HasPrefix(e.Key, "-"):
		return errors.New("its name is empty or starts with a hyphen")
	case e.member("sandboxEnabled").JSON() == "true":
		return errors.New("it runs in a sandbox, where the proxy could not keep its records")
	}
	for _, key := range []string{"command", "args", "env", "type", "url", "headers"} {
		if n := e.Get(key); n != nil && n.Key != key {
			return fmt.Errorf("its key %q must be spelled %q", n.Key, key)
		}
	}
	return nil
}

// wrapCommand puts the proxy before a server that is a program.
func (e entry) wrapCommand(p Proxy) error {
	command, args := e.member("command"), e.member("args")
	switch kind := e.text("type"); {
	case e.text("command") == "" || !args.IsNull() && !args.IsArray():
		return errors.New(`its "command" must be a string, and its "args" a list`)
	case kind != "" && kind != "stdio" && kind != "local" || kind == "" && e.member("url") != nil:
		return errors.New(`it has a "command", and yet may not be a stdio server`)
	}
	server := []string{`"--"`, command.JSON()}
	switch {
	case args == nil:
		e.Set("args", array(slices.Concat(e.lead(p), server)))
	case args.IsNull():
		args.Replace(array(slices.Concat(e.lead(p), quoted(flagWas, wasNullArgs), server)))
	case len(args.Items) == 0:
		for _, literal := range slices.Concat(e.lead(p), quoted(flagWas, wasEmptyArgs), server) {
			args.Append(literal)
		}
	default:
		for _, literal := range slices.Backward(slices.Concat(e.lead(p), server)) {
			args.Prepend(literal)
		}
	}
	command.Replace(rawjson.Quote(p.Binary))
	return nil
}

var errEdited = errors.New("its arguments are not as install writes them: take the proxy out by hand")

// unwrap takes away the proxy that [entry.policy] has found.
func (e entry) unwrap() error {
	words := e.args()
	var was []string
	at := leadLength
	if words[at] == flagClientSession {
		at++
	}
	for ; at+2 < len(words) && words[at] == flagWas; at += 2 {
		was = append(was, words[at+1])
	}
	switch {
	case at+1 < len(words) && words[at] == "--":
		e.unwrapCommand(at+1, was)
		return nil
	case at+1 < len(words) && words[at] == "--url":
		return e.unwrapURL(at+1, was)
	}
	return errEdited
}

// unwrapCommand makes the argument at an index the command.
func (e entry) unwrapCommand(at int, was []string) {
	args := e.member("args")
	e.member("command").Replace(args.Items[at].JSON())
	switch {
	case at+1 < len(args.Items):
		for range at + 1 {
			args.RemoveFirst()
		}
	case slices.Contains(was, wasEmptyArgs):
		for len(args.Items) > 0 {
			args.Items[len(args.Items)-1].Remove()
		}
	case slices.Contains(was, wasNullArgs):
		args.Replace("null")
	default:
		args.Remove()
	}
}
