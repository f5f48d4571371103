// Package sensitive classifies the personal data and the secrets in a tool's
// arguments, and masks them by level.
package sensitive

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/secret/redact"
)

// A Level says how much harm a leak would do.
type Level uint8

// The levels, in rising order.
const (
	Low Level = iota
	Medium
	High
)

// String returns "low", "medium" or "high".
func (l Level) String() string {
	if l > High {
		return "level " + strconv.Itoa(int(l))
	}
	return [...]string{"low", "medium", "high"}[l]
}

// A Finding names a class of data that was found. It never holds the data.
type Finding struct {
	Label string
	Level Level
}

// secretLevel is the level of all that the redactor finds.
const secretLevel = High

// A class is data that is known by its form.
type class struct {
	Finding
	match func(site) int // the length of the data that starts there, or 0
}

// classes is in the order of findings: the highest level first.
var classes = [...]class{
	{Finding{"card number", High}, cardNumber},
	{Finding{"US social security number", High}, socialSecurityNumber},
	{Finding{"Korean resident registration number", High}, residentNumber},
	{Finding{"IBAN", Medium}, iban},
	{Finding{"e-mail address", Low}, emailAddress},
	{Finding{"phone number", Low}, phoneNumber},
}

// Find classifies the strings, numbers and keys of the valid JSON value args.
// Each label comes once, in a fixed order with the highest level first. The
// redactor, which may be nil, decides what a secret is.
func Find(r *redact.Redactor, args string) []Finding { return find(r, args, true) }

// find is [Find], with or without the values that only tests and samples have.
func find(r *redact.Redactor, args string, withDummies bool) []Finding {
	if !withDummies {
		r = r.ForAsking()
	}
	var findings []Finding
	secrets := r.Find(args)
	if secrets&redact.Credential != 0 {
		findings = append(findings, Finding{"credential", secretLevel})
	}
	if secrets&redact.PrivateKey != 0 {
		findings = append(findings, Finding{"private key", secretLevel})
	}
	var found [len(classes)]bool
	rewrite(args, func(leaf rawjson.Leaf) string {
		scan(r.Watch(), leaf, []Level{Low, Medium, High}, func(class, start, end int) {
			if withDummies || classes[class].Level != High || !isDummy(leaf.Text[start:end]) {
				found[class] = true
			}
		})
		return leaf.Text
	})
	for i, c := range classes {
		if found[i] {
			findings = append(findings, c.Finding)
		}
	}
	return findings
}

// Mask returns the valid JSON value args with the findings of the given levels
// masked, or args itself if there are none. A number becomes 0, so that the
// tool can still decode it. [Find] reports none of those levels in the result.
func Mask(r *redact.Redactor, args string, levels ...Level) string {
	pass := func(args string, whole bool) string {
		if slices.Contains(levels, secretLevel) {
			args = r.JSON(args)
		}
		return rewrite(args, func(leaf rawjson.Leaf) string { return maskLeaf(r.Watch(), leaf, levels, whole) })
	}
	masked := pass(args, false)
	if masked == args || r.Watch().Err() != nil {
		return args
	}
	// A mask gives its neighbours new boundaries, which can make a finding of
	// them. Masking such a string whole leaves nothing for a third pass.
	return pass(masked, true)
}

func maskLeaf(w *redact.Watch, leaf rawjson.Leaf, levels []Level, whole bool) string {
	var b strings.Builder
	kept := 0
	scan(w, leaf, levels, func(_, start, end int) {
		if kept == 0 {
			b.Grow(len(leaf.Text))
		}
		if start >= kept {
			b.WriteString(leaf.Text[kept:start])
			b.WriteString(redact.Mask)
		}
		kept = max(kept, end)
	})
	switch {
	case kept == 0:
		return leaf.Text
	case leaf.IsNumber:
		return "0"
	case whole:
		return redact.Mask
	}
	b.WriteString(leaf.Text[kept:])
	return b.String()
}

// rewrite edits the leaves of args. What is not JSON after all is one string,
// so that a caller's mistake hides nothing.
func rewrite(args string, edit func(rawjson.Leaf) string) string {
	out, err := rawjson.Rewrite(args, nil, edit)
	if err != nil {
		return edit(rawjson.Leaf{Text: args})
	}
	return out
}

// scan reports the data of the given levels in a leaf, from left to right.
// Findings may overlap. No class reads more than a fixed distance, so it is
// linear. It ends early when w says so.
func scan(w *redact.Watch, leaf rawjson.Leaf, levels []Level, report func(class, start, end int)) {
	if w.Stop(1) || !mayHoldData(leaf.Text) {
		return
	}
	for i := range len(leaf.Text) {
		if w.Stop(1) {
			return
		}
		here := site{leaf.Text, i, leaf.Under}
		if !here.startsWord() {
			continue
		}
		for c := range classes {
			if !slices.Contains(levels, classes[c].Level) {
				continue
			}
			if n := classes[c].match(here); n > 0 {
				report(c, i, i+n)
			}
		}
	}
}

// mayHoldData lets most arguments skip the scan: all but an e-mail address
// have a good many digits.
func mayHoldData(s string) bool {
	const fewest = 6
	digits := 0
	for i := 0; i < len(s) && digits < fewest; i++ {
		if isDigit(s[i]) {
			digits++
		}
	}
	return digits == fewest || strings.Contains(s, "@")
}
