package main

import (
	"context"

	"github.com/alecthomas/kong"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/agents"
)

// A choice is a word that completion offers.
type choice struct{ word, about string }

// choicesFor returns the values of a flag or an argument: those of its enum, or those that
// its tag "complete" names. What cannot be read has none; the command itself will say why.
func choicesFor(a *app, v *kong.Value) []choice {
	switch v.Tag.Get("complete") {
	case "kinds":
		return plainChoices(hooks.Kinds())
	case "agents":
		return plainChoices(agents.Names())
	case "packs":
		return packChoices()
	case "hooks":
		return hookChoices(a)
	case "asks":
		return askChoices(a, (*hooks.Registry).Approvals)
	case "answers":
		return askChoices(a, (*hooks.Registry).Grants)
	case "sessions":
		return sessionChoices(a)
	case "copies":
		return copyChoices(a)
	}
	return plainChoices(v.EnumSlice())
}

func plainChoices[Word ~string](words []Word) (choices []choice) {
	for _, word := range words {
		choices = append(choices, choice{word: string(word)})
	}
	return choices
}

func packChoices() (choices []choice) {
	for _, pack := range hooks.Packs() {
		choices = append(choices, choice{word: pack.Name, about: pack.About})
		for _, rule := range pack.Rules {
			choices = append(choices, choice{word: rule.ID})
		}
	}
	return choices
}

func hookChoices(a *app) (choices []choice) {
	r, err := a.open()
	if err != nil {
		return nil
	}
	for _, hook := range r.List() {
		choices = append(choices, choice{word: hook.ID, about: string(hook.Kind)})
	}
	return choices
}

func askChoices(a *app, list func(*hooks.Registry, context.Context) ([]hooks.KeptAsk, error)) (choices []choice) {
	r, err := a.openState()
	if err != nil {
		return nil
	}
	asks, _ := list(r, a.ctx)
	for _, ask := range asks {
		choices = append(choices, choice{word: ask.Key, about: ask.Tool})
	}
	return choices
}

func sessionChoices(a *app) (choices []choice) {
	r, err := a.openState()
	if err != nil {
		return nil
	}
	sessions, _ := r.Sessions(a.ctx)
	for _, session := range sessions {
		choices = append(choices, choice{word: session.ID})
	}
	return choices
}

func copyChoices(a *app) (choices []choice) {
	var err error
	if a.registry, err = hooks.New(); err != nil {
		return nil
	}
	for kept, err := range a.registry.Copies(hooks.CopyFilter{Dir: "."}) {
		if err == nil {
			choices = append(choices, choice{word: kept.ID, about: kept.Tool + " " + kept.Command})
		}
	}
	return choices
}
