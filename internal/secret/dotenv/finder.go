package dotenv

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hooks/hooks/internal/filetime"
	"github.com/hooks/hooks/internal/text"
)

const (
	maxFileSize = 1 << 20
	maxDirs     = 256 // that are searched for one project
	maxCached   = 4096

	// envsDir holds files of variables under any name, as in .envs/.production/.django.
	envsDir = ".envs"
)

// workspaces are the directories in which a repository keeps its several programs.
var workspaces = []string{"apps", "packages", "services", "src", "cmd", "config", "deploy", "docker", "infra"}

// unsearched are directories that hold many files, and none of the project's variables.
var unsearched = []string{"node_modules", ".git", ".hooks_state"}

// A Finder finds the secrets of projects. It reads a file or a directory again only
// if that has changed. The zero value is ready, and safe for concurrent use.
type Finder struct {
	mu    sync.Mutex
	cache map[string]cached
}

// cached is what a path held: secrets for a file, and names for a directory.
type cached struct {
	info    fs.FileInfo
	secrets []string
	files   []string
	dirs    []string
}

// InProject returns the secrets in the .env files of the project's root, of the
// directories in it and in its workspaces, and of those from dir up to the root. A git
// worktree has those of its main checkout too. Each comes in every way that a program
// may print it.
func (f *Finder) InProject(project, dir string) []string {
	secrets := f.InDirectory(project, dir)
	if main := InMainCheckout(project); main != "" {
		secrets = append(secrets, f.InDirectory(main, main)...)
	}
	return secrets
}

// InDirectory is [Finder.InProject] without a main checkout.
func (f *Finder) InDirectory(project, dir string) (secrets []string) {
	root := f.read(project)
	searched := []string{project}
	for ; dir != project && len(searched) < maxDirs; dir = filepath.Dir(dir) {
		searched = append(searched, dir)
		if !strings.HasPrefix(dir, project) || dir == filepath.Dir(dir) {
			break
		}
	}
	listed := map[string]cached{project: root}
	for _, child := range root.dirs {
		if filepath.Base(child) != envsDir {
			searched = append(searched, child)
		}
		if slices.Contains(workspaces, filepath.Base(child)) {
			listed[child] = f.read(child)
			searched = append(searched, listed[child].dirs...)
		}
	}
	for range maxDirs {
		if len(searched) == 0 {
			break
		}
		listing, ok := listed[searched[0]]
		if !ok {
			listing = f.read(searched[0])
		}
		searched = searched[1:]
		for _, file := range listing.files {
			secrets = append(secrets, f.read(file).secrets...)
		}
		for _, child := range listing.dirs {
			if holdsOnlyVariables(child) {
				searched = slices.Insert(searched, 0, child)
			}
		}
	}
	return secrets
}

// read returns nothing for a path that cannot be read: the agent's tools cannot either.
func (f *Finder) read(path string) cached {
	info, err := os.Stat(path)
	if err != nil {
		return cached{}
	}
	f.mu.Lock()
	c, ok := f.cache[path]
	f.mu.Unlock()
	if ok && filetime.Unchanged(c.info, info) {
		return c
	}

	c = cached{info: info}
	switch {
	case info.IsDir():
		c.files, c.dirs = list(path)
	case info.Mode().IsRegular() && info.Size() <= maxFileSize:
		data, _ := os.ReadFile(path)
		data, _ = text.Decode(data)
		c.secrets = withSpellings(InFile(string(data)))
	}
	if filetime.HasSettled(info.ModTime()) {
		f.mu.Lock()
		if f.cache == nil || len(f.cache) == maxCached {
			f.cache = map[string]cached{}
		}
		f.cache[path] = c
		f.mu.Unlock()
	}
	return c
}

func list(dir string) (files, dirs []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		switch name := entry.Name(); {
		case !entry.IsDir() && (IsFileName(name) || holdsOnlyVariables(dir) && !IsSample(name)):
			files = append(files, filepath.Join(dir, name))
		case entry.IsDir() && !slices.Contains(unsearched, name):
			dirs = append(dirs, filepath.Join(dir, name))
		}
	}
	return files, dirs
}

// IsFileName reports whether a file of that name holds variables, and is no sample.
func IsFileName(name string) bool {
	name = strings.ToLower(name)
	isEnv := strings.HasPrefix(name, ".env") || strings.HasSuffix(name, ".env") || name == ".dev.vars"
	return isEnv && !IsSample(name)
}

// IsFile is like [IsFileName] for a path, and also knows the files in a directory .envs.
func IsFile(path string) bool {
	name := filepath.Base(path)
	return IsFileName(name) || holdsOnlyVariables(filepath.Dir(path)) && !IsSample(name)
}

// IsSample reports whether a file of that name shows which variables there are, with no real values.
func IsSample(name string) bool {
	has := func(word string) bool { return strings.Contains(strings.ToLower(name), word) }
	return slices.ContainsFunc([]string{"example", "sample", "template", ".dist", ".tpl", ".tmpl", ".schema"}, has)
}

func holdsOnlyVariables(dir string) bool {
	return filepath.Base(dir) == envsDir || filepath.Base(filepath.Dir(dir)) == envsDir
}
