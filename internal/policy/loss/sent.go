package loss

import (
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/secret/redact"
)

// proseKeys name the arguments of a tool that are read by people, or searched for.
var proseKeys = strings.Fields("body message title description summary comment text content prompt pattern query q")

// sent finds the mask in a secret's place, in a call that no file here can be checked for.
func (f *finder) sent() Loss {
	if redact.HasMask(f.Args) && (f.sentByTool() || f.sentByCommand() || slices.ContainsFunc(f.Effects, setsMask)) {
		return Loss{Kind: Sent}
	}
	return Loss{}
}

func (f *finder) sentByTool() bool {
	if f.Tool.Known() || len(f.Commands) > 0 && f.Tool.Declared == nil {
		return false
	}
	args, err := rawjson.Rewrite(f.Args, nil, func(leaf rawjson.Leaf) string {
		if !leaf.IsNumber && slices.Contains(proseKeys, strings.ToLower(leaf.Under)) {
			return ""
		}
		return leaf.Text
	})
	return err == nil && redact.MaskIsValue(args)
}

func setsMask(e effect.Effect) bool {
	name, value, _ := strings.Cut(e.Target, "=")
	return e.Kind == effect.Set && redact.SecretKey(name) && value == redact.Mask
}

func (f *finder) sentByCommand() bool {
	for i, c := range f.Commands {
		if handlesText(c) {
			continue
		}
		// Without quotes the mask is a glob, which only the text as it was typed shows.
		typed := f.Listing.Commands[i].Source
		texts := slices.Concat(c.Line, []string{typed, c.Input})
		isValue := func(text string) bool { return redact.MaskIsValue(rawjson.Quote(text)) }
		if slices.ContainsFunc(texts, isValue) {
			return true
		}
		alone := slices.Concat(c.Line, strings.Fields(typed), []string{strings.TrimSpace(c.Input)})
		for _, o := range c.Options {
			alone = append(alone, o.Value)
		}
		if slices.Contains(alone, redact.Mask) && slices.ContainsFunc(c.Line, redact.SecretKey) {
			return true
		}
	}
	return false
}

// handlesText reports whether c only searches, prints or files the text that it is
// given, runs it, or passes it on as prose.
func handlesText(c *effect.Command) bool {
	subcommand := ""
	if len(c.Words) > 0 {
		subcommand = c.Words[0]
	}
	switch c.Program {
	case "git":
		return !slices.Contains([]string{"remote", "config", "clone", "submodule", "credential"}, subcommand)
	case "gh", "glab":
		return slices.Contains([]string{"pr", "mr", "issue", "release", "gist", "search"}, subcommand)
	case "test", "[", "[[":
		return true
	}
	return c.PrintsInput() || c.Base == "tee" || c.Wraps() || c.AppliesDiff() || c.TakesCode()
}
