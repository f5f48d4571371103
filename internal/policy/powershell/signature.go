package powershell

import (
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/policy/shell"
)

// A Signature lists the parameters of a cmdlet. The positional ones are in their order.
type Signature struct {
	Parameters []Parameter
	// Spills is set if arguments that no parameter takes are kept apart. Otherwise they
	// are more values of the last parameter that is positional.
	Spills bool
}

// A Parameter is one of a cmdlet.
type Parameter struct {
	Names      []string // its own, and then its aliases
	Switch     bool     // it takes no value
	Positional bool
	Piped      bool // it takes what comes down the pipeline
	Lenient    bool // it is a switch that makes the cmdlet do less, as -WhatIf does
}

// Find returns the index of the parameter that typed names or abbreviates, in any case,
// or -1. If it abbreviates several, that is the first, and sure is false.
func (s *Signature) Find(typed string) (index int, sure bool) {
	index = -1
	for i, p := range s.Parameters {
		if slices.ContainsFunc(p.Names, func(name string) bool { return strings.EqualFold(name, typed) }) {
			return i, true
		}
		abbreviates := func(name string) bool {
			return len(name) > len(typed) && strings.EqualFold(name[:len(typed)], typed)
		}
		if typed != "" && slices.ContainsFunc(p.Names, abbreviates) {
			sure = index < 0
			if sure {
				index = i
			}
		}
	}
	return index, sure
}

// An argument is a word of a command, with its value.
type argument struct {
	value
	name     string // of a parameter, as typed
	hasValue bool   // it is a parameter with a value of its own, as in -Name:value
	glued    bool   // it follows the one before with no space
	bare     bool   // it has no quotes, so a program takes a star in it for a wildcard
	open     bool   // it is splatted, and not known
	spelled  bool   // its text has no expansion
}

// wordArguments returns the arguments of a script that a program was given as words.
func wordArguments(words []string) []argument {
	args := make([]argument, len(words))
	for i, word := range words {
		args[i].value, args[i].open = text(word), shell.Unquoted(word)
		if name, ok := strings.CutPrefix(word, "-"); ok && name != "" && isNamePart(rune(name[0])) {
			args[i].name, word, args[i].hasValue = strings.Cut(name, ":")
			args[i].value = text(word)
			if strings.EqualFold(word, "$false") {
				args[i].value = text(no)
			}
		}
	}
	return args
}

// A binding holds the arguments of a command by the parameters that take them.
type binding struct {
	values  map[string]value // by the parameter's own name in lower case
	order   []Parameter      // those that have one, as they were typed
	rest    value
	open    bool // it may have any other parameter too
	spelled bool // no argument has an expansion
	foreign bool // some parameter is none of the signature's, or could be several
}

func (b *binding) add(p Parameter, v value) {
	key := strings.ToLower(p.Names[0])
	if before, given := b.values[key]; given {
		v = before.then(v)
	} else {
		b.order = append(b.order, p)
	}
	b.values[key] = v
}

func (b *binding) has(name string) bool {
	_, given := b.values[name]
	return given
}

// on reports whether a switch may be on.
func (b *binding) on(name string) bool {
	is, known := b.values[name].truth()
	return is || !known
}

// first returns the value of the first of the parameters that is given.
func (b *binding) first(names ...string) value {
	for _, name := range names {
		if v, given := b.values[name]; given {
			return v
		}
	}
	return value{}
}

func (s *Signature) bind(args []argument) *binding {
	b := &binding{values: map[string]value{}, spelled: true}
	var positional []value
	for i := 0; i < len(args); i++ {
		a := args[i]
		b.open = b.open || a.open
		b.spelled = b.spelled && a.spelled
		if a.name == "" {
			positional = append(positional, a.value)
			continue
		}
		p := Parameter{Names: []string{a.name}, Switch: !a.hasValue}
		index, sure := s.Find(a.name)
		if index >= 0 {
			p = s.Parameters[index]
		}
		b.foreign = b.foreign || !sure
		switch {
		case a.hasValue:
			b.add(p, a.value)
		case p.Switch:
			b.add(p, text(yes))
		case i+1 < len(args) && args[i+1].name == "":
			i++
			b.spelled = b.spelled && args[i].spelled
			b.add(p, args[i].value)
		}
	}
	s.place(b, positional)
	return b
}

// place gives the arguments that have no name to the parameters that still lack one.
func (s *Signature) place(b *binding, positional []value) {
	var last *Parameter
	for i, p := range s.Parameters {
		if !p.Positional {
			continue
		}
		last = &s.Parameters[i]
		key := strings.ToLower(p.Names[0])
		if len(positional) > 0 && !b.has(key) && !b.has("literal"+strings.TrimPrefix(key, "file")) {
			b.add(p, positional[0])
			positional = positional[1:]
		}
	}
	for _, v := range positional {
		if s.Spills || last == nil {
			b.rest = b.rest.then(v)
		} else {
			b.add(*last, v)
		}
	}
}

// words returns each way in which the cmdlet may be given its arguments, with every
// parameter by its full name. The value of the first positional one comes first, unnamed.
func (b *binding) words(s *Signature) value {
	var all value
	first := slices.IndexFunc(s.Parameters, func(p Parameter) bool { return p.Positional })
	for _, p := range b.order {
		v := b.values[strings.ToLower(p.Names[0])]
		name := "-" + p.Names[0]
		is, known := v.truth()
		switch {
		case p.Switch && (is || !known && !p.Lenient):
			all = all.then(text(name))
		case p.Switch:
		case first >= 0 && p.Names[0] == s.Parameters[first].Names[0] && v.isOperand():
			all = v.plain().then(all)
		default:
			all = all.then(v.plain().mapped(func(item string) []string {
				if strings.HasPrefix(item, "-") {
					return []string{name + ":" + item}
				}
				return []string{name, item}
			}))
		}
	}
	return all.then(b.rest.plain().mapped(func(item string) []string { return []string{strings.TrimLeft(item, "-")} }))
}

// isOperand reports whether v is one word that cannot pass for a parameter.
func (v value) isOperand() bool {
	return !slices.ContainsFunc(v.cases, func(items []string) bool {
		return len(items) != 1 || strings.HasPrefix(items[0], "-")
	})
}

// plain returns the texts of v alone.
func (v value) plain() value { return value{cases: v.cases, lost: v.lost} }
