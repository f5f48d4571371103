package hooks

import (
	"os"
	"slices"
	"sync"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/runner/vars"
	"github.com/hooks/hooks/internal/secret/dotenv"
	"github.com/hooks/hooks/internal/secret/redact"
)

// knownSecrets finds the secrets that are known by their values.
type knownSecrets struct {
	givenEnviron []string // by [WithSecretEnv]
	given        []string // the secrets in that
	home         string   // the directory of hooks.json, if there is such a file
	files        dotenv.Finder
	findHomes    sync.Once
	foundHomes   []string

	forModel, forRecords redact.Memo

	mu       sync.Mutex
	environ  []string // the process's, as it was last read
	fromThat []string
}

// of returns the secrets of the environment, of the scope's project, of the projects of
// any roots, and of the project that hooks.json is in.
func (k *knownSecrets) of(s Scope, roots ...string) []string {
	project, inProject := k.inProject(s)
	secrets := slices.Concat(k.given, k.inEnvironment(), inProject)
	for _, root := range roots {
		if root != s.Dir {
			_, inRoot := k.inProject(Scope{Dir: root})
			secrets = append(secrets, inRoot...)
		}
	}
	if k.home != "" && k.home != project {
		for _, home := range k.homes() {
			secrets = append(secrets, k.files.InDirectory(home, home)...)
		}
	}
	return secrets
}

// inProject returns the project of a scope, and the secrets in its files.
func (k *knownSecrets) inProject(s Scope) (project string, secrets []string) {
	dir := s.workDir()
	project = vars.Resolve(dir, s.Project)
	if s.Project == "" {
		project = effect.Checkout(dir)
	}
	if project == "" { // so it is no worktree either
		return dir, k.files.InDirectory(dir, dir)
	}
	return project, k.files.InProject(project, dir)
}

// homes returns the directory of hooks.json and, if that is in a worktree, its twin in the main checkout.
func (k *knownSecrets) homes() []string {
	k.findHomes.Do(func() {
		k.foundHomes = []string{k.home}
		if main := dotenv.InMainCheckout(k.home); main != "" {
			k.foundHomes = append(k.foundHomes, main)
		}
	})
	return k.foundHomes
}

func (k *knownSecrets) inEnvironment() []string {
	k.mu.Lock()
	defer k.mu.Unlock()
	if environ := os.Environ(); !slices.Equal(environ, k.environ) {
		k.environ, k.fromThat = environ, dotenv.InEnvironment(environ)
	}
	return k.fromThat
}
