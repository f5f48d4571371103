package main

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"path"
)

// A door lets through whoever sends the link's token as a bearer token. There is no
// cookie, which a browser would send to every port of the address.
type door struct {
	next  http.Handler
	token string
}

func (d door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
	given := r.Header.Get("Authorization")
	switch {
	case !isLoopback((&url.URL{Host: r.Host}).Hostname()): // another site's name, made to resolve to this machine
		http.Error(w, "this page is served under a loopback address only", http.StatusForbidden)
	case isPageFile(r) || subtle.ConstantTimeCompare([]byte(given), []byte("Bearer "+d.token)) == 1:
		d.next.ServeHTTP(w, r)
	default:
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, `open the link that "hooks ui" printed; each start has a new one`, http.StatusUnauthorized)
	}
}

// isPageFile reports whether the request is for one of the page's own files. Those hold
// no data, and a browser asks for them before any script can send the token.
func isPageFile(r *http.Request) bool {
	dir, _ := path.Split(r.URL.Path)
	return r.Method == http.MethodGet && (r.URL.Path == "/" || dir == "/assets/")
}
