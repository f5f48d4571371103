// Package catalog keeps what an MCP server has said of its tools: which are destructive,
// and how each was described when it was first seen.
//
// A model follows a tool's description, so a server that rewrites one can steer it. Where
// approvals are on, the model is therefore shown each tool as it was pinned, until a
// person has approved the change.
package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/text"
)

// maxTools is how many tools one server may ever have had.
const maxTools = 5000

// A Catalog is that of one server. It is safe for concurrent use.
type Catalog struct {
	registry *hooks.Registry
	pins     pinStore
	warn     func(error)
	addGate  func() error
	mask     func(string) string // of what is stored, or shown as a difference

	mu          sync.Mutex
	edition     int // how often the server has said that its tools have changed
	tools       map[string]listed
	destructive map[string]bool // by folded name; a tool is never taken out
	revision    string          // of the policy that watches is about
	watches     bool
}

// A listed is a tool as the server last gave it.
type listed struct {
	edition int
	changed *definition // nil if it is as pinned
}

// New returns the catalog of a server, whose pins are kept in store under its name.
// Warn is told of each change in full, and must be safe for concurrent use.
func New(r *hooks.Registry, store hooks.Store, server string, warn func(error)) *Catalog {
	c := &Catalog{
		registry: r, pins: pinStore{store: store, server: server}, warn: warn, mask: r.Redact,
		tools: map[string]listed{}, destructive: map[string]bool{},
	}
	c.addGate = sync.OnceValue(c.handleChanges)
	return c
}

// MaskAlso adds to what is masked in a definition, for secrets that are known by their
// values in some directory. It must come before any other use of the catalog.
func (c *Catalog) MaskAlso(mask func(string) string) {
	c.mask = func(s string) string { return c.registry.Redact(mask(s)) }
}

// Watches reports whether the policy has a use for the catalog: whether approvals are on,
// or a rule is about what tools destroy. A nil catalog watches nothing.
func (c *Catalog) Watches() bool {
	if c == nil {
		return false
	}
	policy := c.registry.Policy()
	if policy.Approvals {
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.revision != policy.Revision {
		c.revision = policy.Revision
		c.watches = slices.ContainsFunc(c.registry.List(hooks.KindPreTool), c.heedsHints)
	}
	return c.watches
}

func (c *Catalog) heedsHints(h hooks.Info) bool {
	patterns := []string{h.If}
	for _, rule := range c.registry.Rules(h.ID) {
		patterns = append(append(patterns, rule.If), rule.Or...)
	}
	isAboutDestroying := func(pattern string) bool { return strings.Contains(strings.ToLower(pattern), "@destroy") }
	return !h.Disabled && (h.Effects || slices.ContainsFunc(patterns, isAboutDestroying))
}

// Outdate notes that the server's tools have changed.
func (c *Catalog) Outdate() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.edition++
}

// Edition returns what [Catalog.List] needs to tell whether a list was asked for before
// the last [Catalog.Outdate].
func (c *Catalog) Edition() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.edition
}

// Has reports whether the tool has been listed since the server's tools last changed.
func (c *Catalog) Has(name string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	tool, ok := c.tools[name]
	return ok && tool.edition == c.edition
}

// List takes in one page of tools, which was asked for in that edition. It returns the
// page as the model may see it, which is result itself unless something had to change.
func (c *Catalog) List(ctx context.Context, edition int, result string) (string, error) {
	tools, err := c.parsePage(result)
	if err != nil {
		return "", fmt.Errorf("refused the server's list of tools: %w", err)
	}
	var pins map[string]pin
	if c.registry.Policy().Approvals {
		if pins, err = c.pinNew(ctx, tools); err != nil {
			return "", err
		}
	}
	if err := c.note(edition, tools, pins); err != nil {
		return "", err
	}

	shown := make([]string, len(tools))
	edited := false
	for i, tool := range tools {
		shown[i] = tool.text
		if pin, ok := pins[tool.name]; ok && pin.Digest != tool.digest {
			shown[i] = tool.as(string(pin.Definition))
		}
		shown[i] = revealHidden(shown[i])
		edited = edited || shown[i] != tool.text
	}
	if !edited {
		return result, nil
	}
	var page rawjson.Object
	for key, value := range rawjson.Members(result) {
		if strings.EqualFold(key, "tools") {
			value = "[" + strings.Join(shown, ",") + "]"
		}
		page.Raw(key, value)
	}
	return string(page.Bytes()), nil
}

// parsePage fails on a page in which the client could read other tools than the proxy does.
func (c *Catalog) parsePage(result string) (tools []*definition, err error) {
	if err := rawjson.Check(strings.ToValidUTF8(result, "\uFFFD")); err != nil {
		return nil, err
	}
	for raw := range rawjson.Elements(rawjson.Field(result, "tools")) {
		if len(tools) == maxTools {
			return nil, fmt.Errorf("it has more than %d", maxTools)
		}
		tool, err := parseDefinition(raw)
		if err != nil {
			return nil, err
		}
		tools = append(tools, tool)
	}
	return tools, nil
}

// note remembers a page of tools, and the hints in all the pins.
func (c *Catalog) note(edition int, tools []*definition, pins map[string]pin) error {
	var changes []*change
	defer func() { // with the lock free, as a write to stderr may wait
		for _, change := range changes {
			c.warn(fmt.Errorf("the tool %.80q has changed, and is listed as it was pinned: %s",
				change.to.name, c.difference(change)))
		}
	}()
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, pin := range pins {
		if pin.Destructive {
			c.destructive[text.Fold(name)] = true
		}
	}
	for _, tool := range tools {
		before, known := c.tools[tool.name]
		if !known && len(c.tools) == maxTools {
			return fmt.Errorf("refused the server's list of tools: it has had more than %d", maxTools)
		}
		if tool.destructive {
			c.destructive[text.Fold(tool.name)] = true
		}
		now := listed{edition: edition}
		if pin, ok := pins[tool.name]; ok && pin.Digest != tool.digest {
			now.changed = tool
			if before.changed == nil || before.changed.digest != tool.digest {
				changes = append(changes, c.changeOf(pin, tool))
			}
		}
		c.tools[tool.name] = now
	}
	return nil
}
