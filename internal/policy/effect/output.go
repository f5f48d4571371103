package effect

import "slices"

// Operands returns the words of c that are neither an option nor a subcommand.
func (c *Command) Operands() []string { return c.operands }

// Wraps reports whether the job of c is to run another command, which is listed too.
func (c *Command) Wraps() bool {
	if c.isWrapper() && (c.root.has("powershell") || c.root.has("cmd")) {
		return c.unwrap(nil).Scripts != nil
	}
	isScript := c.isWrapper() && c.root.has("shell") && slices.Contains(c.Line, "-c")
	return isScript || c.isWrapper() && c.inner != nil
}

// PrintsInput reports whether c prints text that it reads or is given, where other
// programs would copy, measure or use it.
func (c *Command) PrintsInput() bool {
	if c.Program == "git" {
		return len(c.Words) > 0 && listed(c.Words[0], "grep show blame")
	}
	if listed(c.Program, "tee tr uniq xxd") {
		return true
	}
	stores := func(s slot) bool { return s.role == roleInto || s.role == roleWrite }
	return c.shows() && !slices.ContainsFunc(c.mode().operands, stores)
}
