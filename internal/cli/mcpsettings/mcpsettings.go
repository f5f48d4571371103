// Package mcpsettings puts the MCP proxy before each server in a client's settings, and
// takes it away again. It knows the files of Claude Code, Claude Desktop, VS Code and Cursor.
//
// All that it takes to undo an edit is in the edited entry. So there is no backup to
// lose, and what a person changes in the file meanwhile stays.
package mcpsettings

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hooks/hooks/internal/config/jsonfile"
	"github.com/hooks/hooks/internal/state/safefile"
)

// A Proxy is the command that stands before a server. Both paths are absolute.
type Proxy struct {
	Binary string
	Policy string
}

// An Edit is a change to a file of settings, which has not been saved.
type Edit struct {
	Before, After []byte
	Servers       []Server
}

// A Server is what became of one entry.
type Server struct {
	Name    string `json:"name"`
	Guarded bool   `json:"guarded"`
	Why     string `json:"why,omitempty"` // it is left as it was
}

// Install returns the edit that puts the proxy before each server that goes on working behind
// it. To learn that of a remote server that is given no credential, it sends that a ping.
func Install(ctx context.Context, path string, proxy Proxy) (Edit, error) {
	edit, err := editEach(path, func(e entry) Server {
		if isQwens(path) && e.IsObject() && e.member("command") == nil {
			return Server{Name: e.Key, Why: `Qwen Code's remote servers are guarded by "hooks install --agent qwen"`}
		}
		if err := proxy.install(ctx, e); err != nil {
			return Server{Name: e.Key, Why: err.Error()}
		}
		return Server{Name: e.Key, Guarded: true}
	})
	if err == nil && edit.Servers == nil {
		err = fmt.Errorf(`%s has no server under "mcpServers" or "servers": `+
			`for Crush and OpenCode, "hooks install --agent" guards the calls of their servers`, path)
	}
	return edit, err
}

// isQwens reports whether the settings are those of Qwen Code, in which a "url" is that of a legacy SSE server.
func isQwens(path string) bool {
	path, _ = filepath.Abs(path) // it has been read
	return filepath.Base(filepath.Dir(path)) == ".qwen"
}

func (p Proxy) install(ctx context.Context, e entry) error {
	if !e.IsObject() {
		return errors.New("it is not an object")
	}
	if policy, ok := e.policy(); ok {
		if _, err := os.Stat(policy); err == nil && !safefile.Same(policy, p.Policy) {
			return fmt.Errorf("it is behind the proxy already, for %s", policy)
		}
		e.point(p) // either may have moved
		return nil
	}
	if err := e.checkWrappable(); err != nil {
		return err
	}
	if e.member("command") != nil {
		return e.wrapCommand(p)
	}
	return e.wrapURL(ctx, p)
}

// Uninstall returns the edit that takes the proxy for a policy away, and any whose policy
// is gone. After [Install] it gives back the original bytes.
func Uninstall(path, policy string) (Edit, error) {
	return editEach(path, func(e entry) Server {
		other, ok := e.policy()
		if !ok {
			return Server{Name: e.Key}
		}
		if _, err := os.Stat(other); err == nil && !safefile.Same(other, policy) {
			why := "it is behind the proxy for " + other + ": name that with -f"
			return Server{Name: e.Key, Guarded: true, Why: why}
		}
		if err := e.unwrap(); err != nil {
			return Server{Name: e.Key, Guarded: true, Why: err.Error()}
		}
		return Server{Name: e.Key}
	})
}

func editEach(path string, edit func(entry) Server) (Edit, error) {
	data, err := safefile.Read(path, safefile.MaxSize)
	if err != nil {
		return Edit{}, err
	}
	if filepath.Ext(path) == ".toml" {
		return Edit{}, fmt.Errorf("%s cannot be edited: only settings in JSON can", path)
	}
	doc, err := jsonfile.Parse(data)
	if err != nil {
		return Edit{}, fmt.Errorf("%s: %w", path, err)
	}
	var servers []Server
	for _, list := range serverLists(doc.Root) {
		for _, node := range list.Items {
			servers = append(servers, edit(entry{node}))
		}
	}
	return Edit{Before: data, After: doc.Bytes(), Servers: servers}, nil
}

// serverLists returns the objects that have a member for each server.
func serverLists(root *jsonfile.Node) (lists []*jsonfile.Node) {
	places := []*jsonfile.Node{
		root.Get("mcpServers"),
		root.Get("servers"),
		root.Get("mcp").Get("servers"), // in VS Code's settings.json
	}
	if projects := root.Get("projects"); projects.IsObject() { // in ~/.claude.json
		for _, project := range projects.Items {
			places = append(places, project.Get("mcpServers"))
		}
	}
	for _, place := range places {
		if place.IsObject() {
			lists = append(lists, place)
		}
	}
	return lists
}
