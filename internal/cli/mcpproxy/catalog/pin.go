package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/state/digest"
	"github.com/hooks/hooks/internal/state/store"
)

const (
	pinVersion = 1
	pinDir     = "pins/"

	maxServers   = 1000
	maxPinsBytes = 8 << 20 // of one server
)

// A pinFile is the value in the store that has all the pins of one server.
type pinFile struct {
	Version int            `json:"version"`
	Server  string         `json:"server"`
	Tools   map[string]pin `json:"tools"`
}

// A pin is a tool as it was first seen, or last approved.
type pin struct {
	Digest      string          `json:"digest"`
	Definition  json.RawMessage `json:"definition"`            // with its secrets masked
	Destructive bool            `json:"destructive,omitempty"` // the server has said so, at any time
}

type pinStore struct {
	store  hooks.Store
	server string
}

func (s pinStore) key() string { return pinDir + digest.Of(s.server) }

func decodePins(data []byte) (map[string]pin, error) {
	file := pinFile{Version: pinVersion, Tools: map[string]pin{}}
	if data == nil {
		return file.Tools, nil
	}
	file.Version = 0
	err := json.Unmarshal(data, &file)
	switch {
	case file.Version > pinVersion:
		return nil, fmt.Errorf("they are of version %d: update this program", file.Version)
	case err != nil || file.Version != pinVersion || file.Tools == nil:
		return nil, errors.New("they are damaged: remove them, to pin the tools afresh")
	}
	return file.Tools, nil
}

// update changes the pins in one step, and returns them. Edit reports whether it has changed
// any, and may be called again. If it has not, nothing is locked or written.
func (c *Catalog) update(ctx context.Context, edit func(pins map[string]pin) bool) (pins map[string]pin, err error) {
	s := c.pins
	defer func() {
		if err != nil {
			err = fmt.Errorf("the pins of the server's tools (%s/%s) cannot be used: %w", store.StateDir, s.key(), err)
		}
	}()
	data, err := store.Read(ctx, s.store, s.key())
	if err != nil {
		return nil, err
	}
	if pins, err = decodePins(data); err != nil || !edit(pins) {
		return pins, err
	}
	if data == nil {
		if err := s.checkRoom(ctx); err != nil {
			return nil, err
		}
	}
	err = store.Update(ctx, s.store, s.key(), func(old []byte) (_ []byte, err error) {
		if pins, err = decodePins(old); err != nil || !edit(pins) {
			return old, err
		}
		value, err := rawjson.Marshal(pinFile{Version: pinVersion, Server: c.registry.Redact(s.server), Tools: pins})
		if len(pins) > maxTools || len(value) > maxPinsBytes {
			return nil, fmt.Errorf("they would be more than %d, or than %d MiB: remove them, to pin the tools afresh",
				maxTools, maxPinsBytes>>20)
		}
		return []byte(value + "\n"), err
	})
	return pins, err
}

func (s pinStore) checkRoom(ctx context.Context) error {
	keys, err := store.List(ctx, s.store, pinDir)
	if len(keys) >= maxServers {
		return fmt.Errorf("%d servers have pins already, which is the limit: remove those of old ones", len(keys))
	}
	return err
}

// pinOf returns the pin of a tool that is to follow an earlier one, which may be the zero value.
func (c *Catalog) pinOf(tool *definition, earlier pin) pin {
	return pin{
		Digest:      tool.digest,
		Definition:  json.RawMessage(c.masked(tool)),
		Destructive: tool.destructive || earlier.Destructive,
	}
}

// masked goes string by string, since the schema of an argument named "password" is no secret.
func (c *Catalog) masked(tool *definition) string {
	return editStrings(tool.pinned, func(_, s string) string { return c.mask(s) })
}

// pinNew pins the tools that have no pin, and those whose change has been approved. It returns all the pins.
func (c *Catalog) pinNew(ctx context.Context, tools []*definition) (map[string]pin, error) {
	approvals := c.approvals(ctx)
	return c.update(ctx, func(pins map[string]pin) (changed bool) {
		for _, tool := range tools {
			old, isPinned := pins[tool.name]
			switch {
			case !isPinned, old.Digest != tool.digest && len(approvals()[c.changeOf(old, tool).id]) > 0:
				pins[tool.name] = c.pinOf(tool, old)
			case tool.destructive && !old.Destructive:
				old.Destructive = true
				pins[tool.name] = old
			default:
				continue
			}
			changed = true
		}
		return changed
	})
}
