package mcpproxy

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/text"
)

// maxRoots bounds the client's roots that are remembered. The oldest go first.
const maxRoots = 256

// roots holds the directories from which the server may resolve a relative path. It is
// safe for concurrent use.
type roots struct {
	readArgs sync.Once
	inArgs   []string

	mu sync.Mutex
	// A root stays when the client takes it back, since the server may not have heard yet.
	ofClient []string
}

// withRoots returns the context in which rules try a relative path from each root.
func (p *proxy) withRoots(ctx context.Context) context.Context {
	return hooks.ContextWithRoots(ctx, p.allRoots()...)
}

func (p *proxy) allRoots() []string {
	r := &p.roots
	r.readArgs.Do(func() { r.inArgs = dirsIn(p.Server, p.Scope.Dir) })
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Concat(r.inArgs, r.ofClient)
}

// dirsIn returns the directories that the arguments of a program name, also as in --root=a,b.
func dirsIn(argv []string, from string) (dirs []string) {
	for _, arg := range argv[min(1, len(argv)):] {
		names := strings.FieldsFunc(arg, func(r rune) bool { return r == '=' || r == ',' })
		for _, name := range append(names, arg) {
			dir := pathOf(name, from)
			if info, err := os.Stat(dir); err == nil && info.IsDir() && name != "" && !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// noteRoots remembers the roots in a message of the client's: in its answer to
// roots/list, or among the input that it gives with a request.
func (p *proxy) noteRoots(m message) {
	answers := []string{m.result}
	if strings.Contains(m.params, "inputResponses") { // far quicker than reading it
		for _, answer := range rawjson.Members(rawjson.Field(m.params, "inputResponses")) {
			answers = append(answers, answer)
		}
	}
	for _, answer := range answers {
		for root := range rawjson.Elements(rawjson.Field(answer, "roots")) {
			p.roots.add(pathOf(rawjson.Text(rawjson.Field(root, "uri")), p.Scope.Dir))
		}
	}
}

func (r *roots) add(dir string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.ofClient, dir) {
		r.ofClient = append(r.ofClient[max(0, len(r.ofClient)+1-maxRoots):], dir)
	}
}

// pathOf returns the absolute path that a file URI or a path names.
func pathOf(name, from string) string {
	if uri, err := url.Parse(name); err == nil && uri.Scheme == "file" {
		name = uri.Path
		if onDrive := strings.TrimPrefix(name, "/"); filepath.VolumeName(onDrive) != "" {
			name = onDrive
		}
	}
	if expanded, err := text.ExpandHome(name); err == nil {
		name = expanded
	}
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(from, name)
}
