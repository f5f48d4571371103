package mcpsettings

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/cli/mcpproxy/remote"
	"github.com/hooks/hooks/internal/config/jsonfile"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/web"
)

// A remote server becomes a stdio one, member by member: "url" becomes "command", and "headers"
// becomes "env". So the client still fills in its own placeholders, such as ${input:token}, and
// no secret stands on a command line, where every user of the machine could read it.

const (
	urlVariable    = "HOOKS_MCP_URL"
	headerVariable = "HOOKS_MCP_"

	usualType    = "http"
	wasType      = "type="
	wasNoHeaders = "headers={}"

	probePatience = 10 * time.Second
)

// placeholder refers to a variable in a way that no client fills in itself.
func placeholder(variable string) string { return "$" + variable }

// variableFor returns the variable of the header with that number. It ends in the header's
// name, by which masking knows a credential when an agent reads the file.
func variableFor(number int, header string) string {
	return headerVariable + strconv.Itoa(number) + "_" + strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToUpper(header))
}

// wrapURL puts the proxy before a remote server.
func (e entry) wrapURL(ctx context.Context, p Proxy) error {
	if err := e.checkRemote(); err != nil {
		return err
	}
	if err := e.checkReachable(ctx); err != nil {
		return err
	}
	address, headers := e.member("url"), e.member("headers")
	args := e.lead(p)
	if kind := e.member("type"); kind != nil {
		if e.text("type") != usualType {
			args = append(args, quoted(flagWas, wasType+e.text("type"))...)
		}
		kind.Replace(`"stdio"`)
	}
	if headers != nil && len(headers.Items) == 0 {
		args = append(args, quoted(flagWas, wasNoHeaders)...)
	}

	var headerArgs []string
	if headers != nil {
		headers.Rename("env")
		for i, header := range headers.Items {
			variable := variableFor(i+1, header.Key)
			headerArgs = append(headerArgs, quoted("--header", header.Key+": "+placeholder(variable))...)
			header.Rename(variable)
		}
	}
	url := e.text("url")
	if mayHoldSecret := strings.ContainsAny(url, "?@$"); mayHoldSecret {
		e.Ensure("env", "{}").Set(urlVariable, address.JSON())
		args = append(args, quoted("--url", placeholder(urlVariable))...)
	} else {
		args = append(args, `"--url"`, address.JSON())
	}
	args = append(args, headerArgs...)
	if u, err := web.ParseURL(url); err == nil && web.IsExposed(u) || err != nil && !strings.HasPrefix(url, "https:") {
		args = append(args, `"--allow-http"`) // as the client did
	}
	address.Rename("command")
	address.Replace(rawjson.Quote(p.Binary))
	e.Set("args", array(args))
	return nil
}

// checkRemote returns what in the entry the proxy could not do in the client's place.
func (e entry) checkRemote() error {
	kind, url := e.text("type"), e.text("url")
	headers := e.member("headers")
	path, _, _ := strings.Cut(url, "?")
	isNotText := func(n *jsonfile.Node) bool {
		value, ok := n.Text()
		return !ok || !web.IsHeader(n.Key, value)
	}
	switch isHTTP := slices.Contains([]string{usualType, "streamable-http", "streamableHttp"}, kind); {
	case url == "":
		return errors.New(`it has neither a "command" nor a "url"`)
	case kind == "sse" || strings.HasSuffix(strings.TrimSuffix(path, "/"), "/sse"):
		return errors.New("it is a legacy SSE server, and the proxy speaks only Streamable HTTP")
	case !isHTTP && e.member("type") != nil:
		return fmt.Errorf("the proxy does not speak its type, %s", e.member("type").JSON())
	case !e.Get("oauth").IsNull() || !e.Get("auth").IsNull():
		return errors.New("it signs in with OAuth, which only the client can do")
	case e.Get("headersHelper") != nil:
		return errors.New(`its headers come from a "headersHelper", which only the client runs`)
	case e.member("env") != nil || e.member("args") != nil:
		return errors.New(`it has "env" or "args" beside its "url": remove them, and run this again`)
	case headers != nil && (!headers.IsObject() || slices.ContainsFunc(headers.Items, isNotText)):
		return errors.New(`its "headers" must be an object of strings`)
	}
	return nil
}

// checkReachable asks a server that is given no credential whether it wants one. Clients
// find out in the same way that they are to sign in, so the settings need not say.
func (e entry) checkReachable(ctx context.Context) error {
	url := e.text("url")
	hasPlaceholder := strings.Contains(url, "${")
	u, err := web.ParseURL(url)
	if err != nil && !hasPlaceholder {
		return fmt.Errorf(`its "url" %w`, err)
	}
	if headers := e.member("headers"); headers != nil {
		if slices.ContainsFunc(headers.Items, func(n *jsonfile.Node) bool { return remote.IsCredential(n.Key) }) {
			return nil
		}
	}
	if hasPlaceholder {
		return errors.New(`its "url" has a placeholder, so it cannot be asked whether it wants a sign-in`)
	}
	endpoint, err := remote.NewEndpoint(remote.Flags{URL: url, AllowHTTP: true})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()
	if err := endpoint.Probe(ctx); !errors.Is(err, remote.ErrUnreachable) || !web.IsLoopback(u) {
		return err
	}
	return nil // it is the user's own, and has not been started
}

// unwrapURL makes the argument at an index the URL. It changes nothing unless it can undo all.
func (e entry) unwrapURL(at int, was []string) error {
	words, env := e.args(), e.member("env")
	variable := func(placeholder string) *jsonfile.Node { return env.Get(strings.TrimPrefix(placeholder, "$")) }
	names := map[*jsonfile.Node]string{}
	for rest := words[at+1:]; len(rest) > 0 && !slices.Equal(rest, []string{"--allow-http"}); rest = rest[2:] {
		if len(rest) < 2 || rest[0] != "--header" {
			return errEdited
		}
		name, value, _ := strings.Cut(rest[1], ": ")
		if !strings.HasPrefix(value, placeholder(headerVariable)) || variable(value) == nil {
			return errEdited
		}
		names[variable(value)] = name
	}
	address, variables := e.member("args").Items[at], len(names)
	isInEnv := words[at] == placeholder(urlVariable)
	if isInEnv {
		address = variable(words[at])
		variables++
	}
	if address == nil || env != nil && len(env.Items) != variables {
		return errEdited
	}

	e.member("args").Remove()
	command := e.member("command")
	command.Replace(address.JSON())
	command.Rename("url")
	if isInEnv {
		address.Remove()
	}
	for header, name := range names {
		header.Rename(name)
	}
	if len(names) > 0 || env != nil && slices.Contains(was, wasNoHeaders) {
		env.Rename("headers")
	} else if env != nil {
		env.Remove()
	}
	if kind := e.member("type"); kind != nil {
		kind.Replace(rawjson.Quote(typeIn(was)))
	}
	return nil
}

func typeIn(was []string) string {
	for _, note := range was {
		if kind, ok := strings.CutPrefix(note, wasType); ok {
			return kind
		}
	}
	return usualType
}
