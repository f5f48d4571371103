package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/web"
	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/text"
)

// DefaultTimeout is how long a server may be silent about a call, unless another time is given.
const DefaultTimeout = 5 * time.Minute

// Flags describe a server as the command line does. Variables are filled in
// from the environment, in the headers and in a URL that starts with one.
type Flags struct {
	URL       string
	Headers   []string // each "Name: value"
	AllowHTTP bool
	Timeout   time.Duration
}

// An Endpoint is a server's address, with what it takes to be let in.
type Endpoint struct {
	url     *url.URL
	header  http.Header
	timeout time.Duration

	// Longest first, since one may hold another.
	credentials []string // hidden in all that the server says
	private     []string // hidden in the reports of its failures
}

// NewEndpoint checks the flags. It sends nothing.
func NewEndpoint(flags Flags) (*Endpoint, error) {
	u, err := web.ParseURL(expandURL(flags.URL))
	switch {
	case err != nil:
		return nil, fmt.Errorf("--url %w", err)
	case web.IsExposed(u) && !flags.AllowHTTP:
		return nil, errors.New("--url is plain http beyond this machine: use https, or add --allow-http")
	case flags.Timeout < 0:
		return nil, errors.New("--timeout must not be negative")
	}
	e := &Endpoint{url: u, header: http.Header{}, timeout: cmp.Or(flags.Timeout, DefaultTimeout)}
	for i, header := range flags.Headers {
		if err := e.addHeader(header); err != nil {
			return nil, fmt.Errorf("--header number %d %w", i+1, err)
		}
	}
	password, _ := u.User.Password()
	e.credentials = append(e.credentials, password)
	for name, values := range u.Query() {
		e.noteSecrets(name, values)
	}
	e.private = telling(slices.Concat(e.private, e.credentials, strings.Split(u.Path, "/")))
	e.credentials = telling(e.credentials)
	return e, nil
}

func expandURL(address string) string {
	if strings.HasPrefix(address, "$") {
		return os.ExpandEnv(address)
	}
	return address
}

// addHeader never quotes the flag, which may be a secret.
func (e *Endpoint) addHeader(flag string) (err error) {
	name, template, found := strings.Cut(flag, ":")
	value, secrets := web.Expand(strings.TrimSpace(template), func(variable string) string {
		value, isSet := os.LookupEnv(variable)
		if !isSet {
			err = errors.New("has a variable that is not set: give it to the proxy in the server's \"env\"")
		}
		return strings.TrimSpace(value)
	})
	switch name = strings.TrimSpace(name); {
	case !found || !isToken(name) || !web.IsHeader(name, value):
		return errors.New("must be 'Name: value', on one line")
	case err != nil:
		return fmt.Errorf("(%s) %w", name, err)
	}
	e.header.Add(name, value)
	_, afterScheme, _ := strings.Cut(value, " ")
	e.noteSecrets(name+template, append(secrets, afterScheme))
	return nil
}

// noteSecrets takes values for credentials if their label says so. Any other, such as
// the name of a region, is likely to stand in results with good reason.
func (e *Endpoint) noteSecrets(label string, values []string) {
	if IsCredential(label) {
		e.credentials = append(e.credentials, values...)
	} else {
		e.private = append(e.private, values...)
	}
}

// IsCredential reports whether the name of a header or a variable is that of a credential.
func IsCredential(name string) bool {
	name = strings.ToLower(name)
	words := []string{"auth", "token", "key", "secret", "cookie", "password", "credential", "bearer"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}

// telling returns the values that are long enough to be hidden, longest first.
func telling(values []string) []string {
	values = slices.DeleteFunc(values, func(value string) bool { return len(value) < web.MinSecret })
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) })
	return values
}

// Host returns the server's name, which holds no secret.
func (e *Endpoint) Host() string { return e.url.Hostname() }

// Address returns where the server is, less its credentials and its query.
func (e *Endpoint) Address() string { return e.url.Host + e.url.Path }

// request returns one that net/http cannot send twice, as it has no way to get the body again.
func (e *Endpoint) request(ctx context.Context, method string, header http.Header, body string) (*http.Request, error) {
	all := e.header.Clone()
	for name, values := range header {
		all[name] = values
	}
	all.Set("Accept", "application/json, text/event-stream")
	var content io.Reader
	if body != "" {
		all.Set("Content-Type", "application/json")
		content = strings.NewReader(body)
	}
	req, err := web.NewRequest(ctx, method, e.url.String(), all, content)
	if err != nil {
		return nil, web.WithoutURL(err)
	}
	req.GetBody = nil
	return req, nil
}

// withoutCredentials returns a valid message less the credentials that it echoes.
func (e *Endpoint) withoutCredentials(message string) string {
	if len(e.credentials) == 0 {
		return message
	}
	hidden, _ := rawjson.Rewrite(message, nil, func(leaf rawjson.Leaf) string { // it is valid
		if leaf.IsNumber {
			return leaf.Text
		}
		return hide(leaf.Text, e.credentials)
	})
	return hidden
}

// quote returns what a server or the network said of a failure, as one short line with no secret.
func (e *Endpoint) quote(said string) string {
	return text.Printable(text.Head(redact.New().String(hide(said, e.private)), 300))
}

func hide(s string, secrets []string) string {
	for _, secret := range secrets {
		s = strings.ReplaceAll(s, secret, redact.Mask)
	}
	return s
}

func newClient() *http.Client {
	transport := web.NewTransport()
	// A call may run for minutes, and must outlast a short loss of the network.
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: 30 * time.Second, PingTimeout: 30 * time.Second}
	return web.WithoutRedirects(&http.Client{Transport: transport})
}

// Probe sends a ping, and returns why the proxy could not stand in for a client of this
// server, or nil. If the server cannot be reached, the error is [ErrUnreachable].
func (e *Endpoint) Probe(ctx context.Context) error {
	client := newClient()
	defer client.CloseIdleConnections()
	req, err := e.request(ctx, http.MethodPost, nil, `{"jsonrpc":"2.0","id":1,"method":"ping"}`)
	if err != nil {
		return err
	}
	resp, err := client.Do(req)
	if err != nil {
		return ErrUnreachable
	}
	defer resp.Body.Close()
	switch status := resp.StatusCode; {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return errors.New("it wants a sign-in (OAuth), which only the client can do")
	case status/100 == 3:
		return errors.New("its address redirects, and the proxy follows no redirect")
	case status/100 == 5:
		return ErrUnreachable
	case (status == http.StatusNotFound || status == http.StatusMethodNotAllowed) && failureIn(shortBody(resp)) == "":
		return errors.New("it does not speak Streamable HTTP, and may be a legacy SSE server")
	}
	return nil
}

// ErrUnreachable is the error of [Endpoint.Probe] for a server that gives no answer.
var ErrUnreachable = errors.New("it cannot be reached, to learn whether it wants a sign-in")
