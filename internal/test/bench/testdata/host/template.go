//go:build template

package main

import (
	"net/http"
	"text/template"
)

func init() {
	page := template.Must(template.New("").Parse("{{.Method}}"))
	http.HandleFunc("/page", func(w http.ResponseWriter, r *http.Request) { _ = page.Execute(w, r) })
}
