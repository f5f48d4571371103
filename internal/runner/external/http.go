package external

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/config/hookfile"
	"github.com/hooks/hooks/internal/loop/hostcode"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/runner/proc"
	"github.com/hooks/hooks/internal/runner/reply"
	"github.com/hooks/hooks/internal/runner/web"
)

// An endpoint is a hook that is an HTTP service.
type endpoint struct{ *Hook }

func newEndpoint(h *Hook) (transport, error) {
	u, err := web.ParseURL(h.URL)
	switch {
	case err != nil:
		return nil, fmt.Errorf(`"url" %w`, err)
	case web.IsExposed(u) && !h.AllowHTTP:
		return nil, errors.New(`"url" is plain http beyond this machine: use https, or set "allow_http": true`)
	}
	for name, value := range h.Headers {
		if !web.IsHeader(name, value) {
			return nil, fmt.Errorf(`"headers": %q must be one name with a value on one line`, name)
		}
		if value == hookfile.Hidden {
			h.Warnings = append(h.Warnings,
				fmt.Errorf(`"headers": %q was hidden when the hook was printed: fill its value in`, name))
		}
	}
	return endpoint{h}, nil
}

func (x endpoint) send(ctx context.Context, req *request) reply.Raw {
	ctx, stop := hostcode.Until(ctx, x.host.Life)
	defer stop()
	body, err := x.post(ctx, req)
	if err != nil {
		err = cmp.Or(context.Cause(ctx), web.WithoutURL(err))
	}
	return reply.Raw{Stdout: string(body), Err: err}
}

func (x endpoint) post(ctx context.Context, req *request) ([]byte, error) {
	header := http.Header{"Content-Type": {"application/json"}}
	for name, value := range x.Headers {
		value, secrets := web.Expand(value, func(variable string) string {
			if !proc.Listed(x.PassEnv, variable) {
				return ""
			}
			return os.Getenv(variable)
		})
		header.Set(name, value)
		req.always = append(req.always, secrets...)
	}
	out, err := web.NewRequest(ctx, http.MethodPost, x.URL, header, bytes.NewReader(req.input))
	if err != nil {
		return nil, err
	}

	client := x.host.web.get(x.host.Client)
	if client == nil {
		return nil, context.Cause(x.host.Life)
	}
	resp, err := deliver(client, out)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	// Read whatever the status, so that the connection can be used again.
	body, err := io.ReadAll(io.LimitReader(resp.Body, proc.MaxStdout+1))
	switch status := resp.StatusCode; {
	case status/100 == 3:
		return nil, fmt.Errorf(`the server answered %d, and a redirect is not followed: correct "url"`, status)
	case status/100 != 2:
		return nil, fmt.Errorf("the server answered %d %s", status, http.StatusText(status))
	case err != nil:
		return nil, err
	case len(body) > proc.MaxStdout:
		return nil, fmt.Errorf("the answer is %w", rawjson.ErrTooLarge)
	case strings.HasPrefix(http.DetectContentType(body), "text/html"):
		return nil, errors.New(`the server answered with an HTML page: correct "url"`)
	}
	return body, nil
}

func (x endpoint) check() ([]error, error) {
	var risks []error
	for _, name := range slices.Sorted(maps.Keys(x.Headers)) {
		os.Expand(x.Headers[name], func(variable string) string {
			if !proc.Listed(x.PassEnv, variable) {
				risks = append(risks, fmt.Errorf(`$%s in the header %s is sent as nothing: list it in "pass_env"`,
					variable, name))
			}
			return ""
		})
	}
	return risks, nil
}

func (endpoint) retire() {}
