package loss

import (
	"strings"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/tool"
	"github.com/hooks/hooks/internal/tool/patch"
)

// inArguments finds a call that has the mask in it, and writes to a file of which
// the model has seen a masked copy.
func (f *finder) inArguments() Loss {
	if !redact.HasMask(f.Args) {
		return Loss{}
	}
	written, sought := f.texts()
	for _, target := range f.paths(mayWrite) {
		switch content := f.read(target); {
		case f.redactor().Overwrites(written, content):
			return Loss{Kind: Overwritten, Path: target}
		case f.redactor().Overwrites(sought, content):
			return Loss{Kind: Unmatched, Path: target}
		}
	}
	return Loss{}
}

func mayWrite(e effect.Effect) bool {
	return e.Kind == effect.Write || e.Kind == effect.Delete || e.Kind == effect.Read && e.Guessed && e.By == nil
}

// texts sorts the arguments into what the call may write, and what it only looks for.
func (f *finder) texts() (written, sought string) {
	var writes, seeks []string
	for _, leaf := range leaves(f.Args) {
		switch {
		case f.Tool.Family == tool.Patch:
			for _, file := range patch.Parse(leaf.Text) {
				writes = append(writes, file.Added)
			}
			seeks = append(seeks, leaf.Text)
		case strings.HasPrefix(strings.ToLower(leaf.Under), "old"):
			seeks = append(seeks, leaf.Text)
		default:
			writes = append(writes, leaf.Text)
		}
	}
	return strings.Join(writes, "\n"), strings.Join(seeks, "\n")
}

// leaves returns the keys and values of checked JSON that hold the mask.
func leaves(args string) (all []rawjson.Leaf) {
	_, _ = rawjson.Rewrite(args, nil, func(leaf rawjson.Leaf) string {
		if redact.HasMask(leaf.Text) {
			all = append(all, leaf)
		}
		return leaf.Text
	})
	return all
}

// inDiffs finds a unified diff that is applied, and adds the mask to a file with a secret.
func (f *finder) inDiffs() Loss {
	for _, c := range f.Commands {
		if !c.AppliesDiff() {
			continue
		}
		if target := f.overwrittenBy(c, c.Input); target != "" {
			return Loss{Kind: Overwritten, Path: target}
		}
		for _, source := range f.sources() {
			if target := f.overwrittenBy(c, f.read(source)); target != "" {
				return Loss{Kind: Overwritten, Path: target, From: source}
			}
		}
	}
	return Loss{}
}

// overwrittenBy returns the file in which c would put the mask for a secret, or "".
// Options say how many directories are cut from a name, so each number is tried.
func (f *finder) overwrittenBy(c *effect.Command, diff string) string {
	if !redact.HasMask(diff) {
		return ""
	}
	for _, section := range strings.Split("\n"+diff, "\n+++ ")[1:] {
		header, body, _ := strings.Cut(section, "\n")
		name, _, _ := strings.Cut(header, "\t")
		name = strings.Trim(name, "\"\r")
		added := addedLines(body)
		if !redact.HasMask(added) || len(name) > effect.MaxPathLen {
			continue
		}
		for more := true; more; _, name, more = strings.Cut(name, "/") {
			if target := f.Locate(c, name); f.redactor().Overwrites(added, f.read(target)) {
				return target
			}
		}
	}
	return ""
}

func addedLines(hunks string) string {
	var added strings.Builder
	for line := range strings.Lines(hunks) {
		if rest, ok := strings.CutPrefix(line, "+"); ok {
			added.WriteString(rest)
		}
	}
	return added.String()
}
