package tool

import (
	"iter"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
)

// A Use is what a tool does with an argument.
type Use uint8

// The uses. Each stands for the field of [Tool] that has its name.
const (
	UseCommand Use = iota
	UseCode
	UseDir
	UseRead
	UseSearch
	UseGlob
	UseWrite
	UseWriteOrFind
	UseMove
	UseDelete
	UsePatch
	UseFetch
	UseFetchLinks
	UseResource

	// Only a [Declaration] has these.
	UseQuery
	UseSend
	UseChange
)

// fields returns the fields that name arguments, indexed by [Use].
func (t *Tool) fields() []*[]string {
	return []*[]string{
		UseCommand:     &t.Command,
		UseCode:        &t.Code,
		UseDir:         &t.Dir,
		UseRead:        &t.Read,
		UseSearch:      &t.Search,
		UseGlob:        &t.Glob,
		UseWrite:       &t.Write,
		UseWriteOrFind: &t.WriteOrFind,
		UseMove:        &t.Move,
		UseDelete:      &t.Delete,
		UsePatch:       &t.Patch,
		UseFetch:       &t.Fetch,
		UseFetchLinks:  &t.FetchLinks,
		UseResource:    &t.Resource,
	}
}

// An Argument is a value in a call that its tool has a use for.
type Argument struct {
	Use    Use
	Value  string // JSON, and never null
	Within string // the JSON object that holds it
}

// Arguments yields each value in args that the row itself names, in the order of the call.
func (t *Tool) Arguments(args string) iter.Seq[Argument] {
	return func(yield func(Argument) bool) {
		for key, value := range rawjson.Members(args) {
			use, inner, ok := t.useOf(key)
			if !ok {
				continue
			}
			if use == UseWrite && t.Views && rawjson.Field(args, "command") == `"view"` {
				use = UseRead
			}
			for _, target := range appendTargets(nil, Argument{use, value, args}, inner) {
				if !yield(target) {
					return
				}
			}
		}
	}
}

// useOf returns the use of a key at the top of the arguments, and the dotted
// keys that lead from its value to the target.
func (t *Tool) useOf(key string) (use Use, inner string, ok bool) {
	for i, field := range t.fields() {
		for _, name := range *field {
			switch outer, inner, _ := strings.Cut(name, "."); {
			case strings.EqualFold(outer, key):
				return Use(i), inner, true
			case strings.EqualFold(name, key): // a key may have a dot of its own
				return Use(i), "", true
			}
		}
	}
	if t.guessed {
		return unknown.useOf(key)
	}
	return 0, "", false
}

// appendTargets appends what the dotted keys lead to in the value of a. A value that
// has no keys is taken for the target itself, so that no shape can hide one.
func appendTargets(targets []Argument, a Argument, keys string) []Argument {
	if keys == "" || a.Value[0] != '[' {
		return appendMembers(targets, a, keys)
	}
	for element := range rawjson.Elements(a.Value) {
		targets = appendMembers(targets, Argument{a.Use, element, a.Within}, keys)
	}
	return targets
}

func appendMembers(targets []Argument, a Argument, keys string) []Argument {
	switch {
	case a.Value == "null" || a.Value == "":
		return targets
	case keys == "" || !rawjson.IsObject(a.Value):
		return append(targets, a)
	}
	outer, inner, _ := strings.Cut(keys, ".")
	for key, member := range rawjson.Members(a.Value) {
		switch found := (Argument{a.Use, member, a.Value}); {
		case strings.EqualFold(key, outer):
			targets = appendTargets(targets, found, inner)
		case strings.EqualFold(key, keys): // a key may have a dot of its own
			targets = appendTargets(targets, found, "")
		}
	}
	return targets
}
