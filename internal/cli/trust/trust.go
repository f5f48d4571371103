// Package trust keeps what a user lets each project's hooks.json do.
//
// A project's deny and ask rules only tighten, and need no trust. What it would
// run, and what it would approve, do: each by a digest, so that a change needs
// trust again.
package trust

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/config/layer"
	"github.com/hooks/hooks/internal/state/digest"
	"github.com/hooks/hooks/internal/state/store"
)

const version = 1

// UserFile returns where the user's own hooks.json is by default. The records of
// trust are beside it, whether or not it exists. It goes by the home directory
// alone, since agents pass on few other variables.
func UserFile() (string, error) {
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".config", "hooks", "hooks.json"), err
}

// A Project is a hooks.json with what the user has said about it. It is not safe
// for concurrent use.
type Project struct {
	File string
	Root string // its directory, with no link in it

	record  record
	records store.Store
	stack   layer.Stack // nil until it is needed
}

type record struct {
	Version int      `json:"version"`
	Root    string   `json:"root"`
	Trusted []string `json:"trusted"` // digests
	Ignore  bool     `json:"ignore,omitempty"`
}

// Open reads the user's record of the project whose hooks.json is at the absolute path file.
func Open(ctx context.Context, file string) (*Project, error) {
	user, err := UserFile()
	if err != nil {
		return nil, fmt.Errorf("trust is recorded in the home directory: %w", err)
	}
	p := &Project{File: file, records: store.NewFiles(user)}
	if p.Root, err = filepath.EvalSymlinks(filepath.Dir(file)); err != nil {
		return nil, err
	}
	data, err := store.Read(ctx, p.records, p.key())
	if data != nil && json.Unmarshal(data, &p.record) != nil {
		p.record = record{} // a damaged one trusts nothing, and is replaced by the next word
	}
	if p.record.Version > version {
		err = fmt.Errorf("the trust in %s has version %d, and this program reads version %d: upgrade it",
			p.Root, p.record.Version, version)
	}
	return p, err
}

func (p *Project) key() string { return "trust/" + digest.Of(p.Root) }

// Ignored reports whether the user goes on without what is not trusted.
func (p *Project) Ignored() bool { return p.record.Ignore }

// Admit is the function for [hooks.WithAdmission].
func (p *Project) Admit(h hooks.Hook) error {
	switch item, runs := p.hookItem(h); {
	case !runs || item.Trusted:
		return nil
	case p.record.Ignore:
		return hooks.SkipHook
	}
	return fmt.Errorf("it comes from the project %s, and is new or has changed: "+
		"ask a person to run `hooks trust` there, or `hooks trust --ignore` to go on without it", p.Root)
}

// MayApprove reports whether the project's allow rules count.
func (p *Project) MayApprove(ctx context.Context) bool {
	items, err := p.allowItems(ctx)
	return err == nil && len(items) > 0 && !slices.ContainsFunc(items, func(item Item) bool { return !item.Trusted })
}

// Extends reports whether the layer of that name may be one that the project brings along.
func (p *Project) Extends(ctx context.Context, name string) bool {
	return p.load(ctx) != nil || slices.ContainsFunc(p.stack, func(l layer.Layer) bool { return l.Name == name })
}

// Trust records that these items are trusted, and no others.
func (p *Project) Trust(ctx context.Context, items []Item) error {
	p.record = record{Trusted: []string{}}
	for _, item := range items {
		p.record.Trusted = append(p.record.Trusted, item.digest)
	}
	return p.save(ctx)
}

// Ignore records that the user goes on without what is not trusted, now or later.
func (p *Project) Ignore(ctx context.Context) error {
	p.record.Ignore = true
	return p.save(ctx)
}

func (p *Project) save(ctx context.Context) error {
	p.record.Version, p.record.Root = version, p.Root
	return store.Update(ctx, p.records, p.key(), func([]byte) ([]byte, error) {
		data, err := json.MarshalIndent(p.record, "", "  ")
		return append(data, '\n'), err
	})
}
