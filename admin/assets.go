package admin

import (
	"embed"
	"net/http"
	"path"
)

//go:embed assets
var assets embed.FS

func serveAsset(w http.ResponseWriter, r *http.Request, name string) {
	data, err := assets.ReadFile("assets/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	// Package mime would ask the system, which on Windows may call a script plain text.
	types := map[string]string{
		".html": "text/html",
		".css":  "text/css",
		".js":   "text/javascript",
		".svg":  "image/svg+xml",
	}
	w.Header().Set("Content-Type", types[path.Ext(name)]+"; charset=utf-8")
	_, _ = w.Write(data) // the client has left
}
