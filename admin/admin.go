// Package admin serves an operator's page for a [hooks.Registry], and the JSON
// routes behind it. On the page a person switches and reorders hooks, answers
// asks, follows a session and undoes its calls, reads the audit trail and tries a
// call against the rules. It cannot create or edit a hook.
//
// The handler works under any prefix, with or without [http.StripPrefix]:
//
//	page, err := admin.New(reg, func(r *http.Request) (admin.User, error) {
//		account, err := sessions.Lookup(r)
//		return admin.User{Name: account.Email, CanChange: account.Operator}, err
//	})
//	if err != nil {
//		return err
//	}
//	mux.Handle("/ops/hooks/", page)
//
// All that the page needs is embedded. Its routes are under api/, and
// docs/admin.md describes them.
package admin

import (
	"errors"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/hooks/hooks"
)

// New returns the handler for a registry. It holds no goroutine and nothing to
// close, so a service may make one for each tenant, or for each request.
//
// Identify is called for every request, and must be safe for concurrent use. If it
// fails, the reply is 401 with the text of its error. To send people to a login
// page instead, put the handler behind middleware that does.
//
// So that it shows what other processes have changed, the handler calls
// [hooks.Registry.Reload]. While the page is open, an edit of hooks.json therefore
// takes hold even without [hooks.WithAutoReload].
func New(r *hooks.Registry, identify func(*http.Request) (User, error)) (http.Handler, error) {
	return newHandler(r, nil, identify)
}

func newHandler(r *hooks.Registry, o Opener, identify func(*http.Request) (User, error)) (http.Handler, error) {
	switch {
	case r == nil:
		return nil, errors.New("admin: the registry is nil")
	case identify == nil:
		return nil, errors.New("admin: the function that identifies the user is nil, " +
			"and the page is never served without one")
	}
	return &handler{registry: r, opener: o, identify: identify, origins: http.NewCrossOriginProtection()}, nil
}

type handler struct {
	registry *hooks.Registry
	identify func(*http.Request) (User, error)
	origins  *http.CrossOriginProtection

	opener  Opener // or nil
	openErr error  // why it has failed for this request, so that registry is the fallback
}

// contentPolicy lets the page load its own files and nothing else. With trusted
// types and no policy for them, the browser refuses to parse a string as markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; " +
	"trusted-types 'none'"

// ServeHTTP does not know its prefix, so it routes by the end of the path. No route
// has an id in its path, and the page has only relative links.
func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")

	asked := askedPath(r)
	dir, name := path.Split(asked)
	fail := func(status int, message string) { http.Error(w, message, status) }
	isAPI := name != "" && path.Base(dir) == "api"
	if isAPI {
		fail = func(status int, message string) { h.replyError(w, refuse(status, "%s", message)) }
	}

	if err := h.origins.Check(r); err != nil {
		fail(http.StatusForbidden, err.Error())
		return
	}
	switch user, err := h.identify(r); {
	case err != nil:
		fail(http.StatusUnauthorized, h.registry.Redact(err.Error()))
	case strings.TrimSpace(user.Name) == "":
		fail(http.StatusUnauthorized, "the user has no name: sign in")
	case isAPI:
		// By this the registry knows whom to name in the audit trail.
		ctx := hooks.Scope{UserEmail: user.Name}.Context(r.Context())
		h.serveAPI(w, &request{Request: r.WithContext(ctx), user: user}, name)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		header.Set("Allow", "GET, HEAD")
		fail(http.StatusMethodNotAllowed, "only the routes under api/ take "+r.Method)
	case name == "":
		serveAsset(w, r, "index.html")
	case path.Base(dir) == "assets":
		serveAsset(w, r, name)
	case r.URL.Path != "" && path.Ext(name) != "":
		http.NotFound(w, r)
	default: // the prefix without its slash, from which relative links would miss
		header.Set("Location", "./"+name+"/")
		w.WriteHeader(http.StatusFound)
	}
}

// askedPath returns the path as the client sent it, with any prefix that was stripped.
func askedPath(r *http.Request) string {
	if u, err := url.ParseRequestURI(r.RequestURI); err == nil {
		return u.EscapedPath()
	}
	return r.URL.EscapedPath()
}
