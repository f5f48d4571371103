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
	}
}

// Arguments yields each JSON value in args that the tool has a use for, in the
// order of the call. One that is null is left out.
func (t *Tool) Arguments(args string) iter.Seq2[Use, string] {
	return func(yield func(Use, string) bool) {
		for key, value := range rawjson.Members(args) {
			use, inner, ok := t.useOf(key)
			if !ok {
				continue
			}
			if use == UseWrite && t.Views && rawjson.Field(args, "command") == `"view"` {
				use = UseRead
			}
			for _, target := range appendTargets(nil, value, inner) {
				if !yield(use, target) {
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

// appendTargets appends what the dotted keys lead to in value. A value that has
// no keys is taken for the target itself, so that no shape can hide one.
func appendTargets(targets []string, value, keys string) []string {
	if keys == "" || value[0] != '[' {
		return appendMembers(targets, value, keys)
	}
	for element := range rawjson.Elements(value) {
		targets = appendMembers(targets, element, keys)
	}
	return targets
}

func appendMembers(targets []string, value, keys string) []string {
	switch {
	case value == "null":
		return targets
	case keys == "" || value[0] != '{':
		return append(targets, value)
	}
	outer, inner, _ := strings.Cut(keys, ".")
	for key, member := range rawjson.Members(value) {
		if strings.EqualFold(key, outer) {
			targets = appendTargets(targets, member, inner)
		}
	}
	return targets
}
