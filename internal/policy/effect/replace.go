package effect

import (
	"os"
	"slices"

	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/tool"
)

// markReplacements finds which of the effects of c put new contents in place of a file's.
func (r *reader) markReplacements(c *Command, effects []Effect) {
	replaces := c.program.has("replaces") || c.hasTrait("replace")
	keeps := c.hasTrait("keep") || slices.ContainsFunc(c.Options, func(o Option) bool {
		return o.Is("update") && o.Value == "none"
	})
	if !replaces || keeps || c.Base == "mkdir" {
		return
	}
	for i := range effects {
		if e := &effects[i]; e.Kind == Write && !e.Moved {
			e.Replaces = !r.step.IfAbsent(e.Target)
		}
	}
}

// Overwrites reports whether e puts new contents in place of those of a file on disk.
func (e *Effect) Overwrites() bool {
	if !e.Replaces {
		return false
	}
	info, err := os.Stat(e.Target)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

// Destroys reports whether what the path holds may be lost. It is not to one that is
// only appended to, made if it is missing, or given another mode.
func (e *Effect) Destroys() bool {
	switch {
	case e.Kind != Write:
		return e.Kind == Delete
	case e.Replaces || e.Moved:
		return true
	case e.By == nil:
		return e.Source == "" // a tool edits, where a redirection appends
	}
	return e.By.root == nil || !e.By.root.has("spares") && !e.By.root.has("replaces")
}

// replacesFile reports whether a call of t writes the whole of the file that it names.
func replacesFile(t *tool.Tool, args string) bool {
	if t.Family == tool.Edit {
		return rawjson.Field(args, "command") == `"create"`
	}
	copies := t.Read != nil || t.Move != nil
	return t.Family == tool.Write && (t.Fit != tool.Related || copies) && rawjson.Field(args, "mode") != `"append"`
}

// AppliesDiff reports whether c changes files as a unified diff says.
func (c *Command) AppliesDiff() bool {
	return c.program != nil && c.program.has("diffs") && !c.hasTrait("dry") && !c.given("check")
}

// TakesCode reports whether c is an interpreter, or is given a patch.
func (c *Command) TakesCode() bool {
	return c.program != nil && slices.Contains([]role{roleCode, rolePerl, rolePatch}, c.program.input)
}

// Locate returns the clean path that a word names for c.
func (r *Reading) Locate(c *Command, word string) string {
	return shell.Clean(r.Listing.Locate(c.dir, word))
}
