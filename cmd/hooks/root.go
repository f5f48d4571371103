package main

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/hooks/hooks/agents"
	"github.com/hooks/hooks/internal/cli/trust"
)

// findRoot makes the project around the current directory the one to work on, unless a file is named.
func (a *app) findRoot() {
	here, err := os.Getwd()
	if a.named || err != nil {
		return
	}
	for dir := range trust.Upward(here) {
		if !trust.HasPolicy(dir) {
			continue
		}
		if dir != here {
			a.root = dir
			a.path = filepath.Join(dir, "hooks.json")
		}
		return
	}
}

// setUpRoot returns the project whose agents a command reports on. That is the nearest
// with settings of its own, since those outlast its hooks.json or name one elsewhere.
func (a *app) setUpRoot() string {
	here, _ := filepath.Abs(".") // without one, the command fails on its own
	for dir := range trust.Upward(here) {
		setups, _ := agents.Setups(dir) // the command reports on these files
		if trust.HasPolicy(dir) || slices.ContainsFunc(setups, func(s agents.Setup) bool { return !s.User }) {
			return dir
		}
	}
	return here
}

// dirOf returns the directory, as seen from the project's root, in which a hook must run to
// find a file that its words name from here. It is "" if they name none.
func (a *app) dirOf(words []string) string {
	here, err := os.Getwd()
	isHere := func(word string) bool { return word != "" && !filepath.IsAbs(word) && isFile(word) }
	if a.root == "" || err != nil || !slices.ContainsFunc(words, isHere) {
		return ""
	}
	dir, _ := filepath.Rel(a.root, here) // the root is above it
	return filepath.ToSlash(dir)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}
