package tool

import (
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/text"
)

// This file reads from the name of a tool what it deletes. The packs say which of that matters.

const (
	destroying vocabulary = "delete remove destroy drop terminate purge wipe erase teardown deprovision " +
		"uninstall truncate flush flushall flushdb reset"
	// A tool whose name starts with one of these, or has it before the verb, deletes nothing.
	reading vocabulary = "get list describe show read search find preview plan check can validate cancel undo restore"
	// These end the words that name what is deleted, as in remove_label_from_project.
	prepositions vocabulary = "from in on of for by at with to and"
	fillers      vocabulary = "a an the mcp tool api v1 v2 v3 force hard permanently permanent manage write generic"
	// With one of these for its object, a tool is told the kind of thing by an argument.
	anyKind    vocabulary = "resource object entity " + kubernetes
	kubernetes vocabulary = "kubernetes kubectl kube k8s openshift helm"
)

// mayDestroy is a quick test that few other names pass.
func mayDestroy(name string) bool {
	var buf [128]byte
	folded := string(text.AppendFold(buf[:0], name))
	for verb := range strings.SplitSeq(string(destroying), " ") {
		if strings.Contains(folded, verb) {
			return true
		}
	}
	return false
}

// destroyed returns the kinds of thing that the call deletes, each as a noun in the singular.
func (c *hintedCall) destroyed() []string {
	kinds := c.destroyedBy(c.tool)
	for _, action := range c.actions {
		if len(action) <= maxName && !strings.ContainsAny(action, " /") && kinds == nil {
			kinds = c.destroyedBy(slices.Concat(c.tool, wordsOf(action)))
		}
	}
	return kinds
}

func (c *hintedCall) destroyedBy(words []string) (kinds []string) {
	words = slices.DeleteFunc(slices.Clone(words), fillers.has)
	at := slices.IndexFunc(words, destroying.has)
	if at < 0 || reading.has(words[0]) || at > 0 && reading.has(words[at-1]) {
		return nil
	}
	verb := words[at]
	nouns := []string{c.objectOf(words, at)}
	if c.kinds != nil && (nouns[0] == "" || anyKind.has(nouns[0])) {
		nouns = nil
		for _, kind := range c.kinds {
			kind, _, _ = strings.Cut(kind, "/") // as in pod/web
			nouns = append(nouns, headNoun(wordsOf(kind)))
		}
	}
	inCluster := kubernetes.hasAny(c.all()) && (verb == "delete" || verb == "uninstall")
	for _, noun := range nouns {
		switch {
		case inCluster:
			kinds = append(kinds, strings.TrimSpace("kubernetes "+noun))
		case noun != "" && deletes(verb, noun):
			kinds = append(kinds, noun)
		}
	}
	return kinds
}

// objectOf returns what the verb at an index is done to, or "".
func (c *hintedCall) objectOf(words []string, at int) string {
	verb := words[at]
	before, after := words[:at], words[at+1:]
	if verb == "flushall" || verb == "flushdb" {
		return "database"
	}
	if len(after) == 0 && len(before) == 0 && vocabulary("destroy teardown").has(verb) {
		return headNoun(c.server)
	}
	if len(after) == 0 {
		return headNoun(before)
	}
	if end := slices.IndexFunc(after, prepositions.has); end >= 0 {
		after = after[:end]
	}
	switch phrase := strings.Join(after, " "); {
	case phrase == "many" && !c.filtered:
		return "collection"
	case phrase == "all" && verb == "flush" || phrase == "all data" || phrase == "everything":
		return "database"
	}
	return headNoun(after)
}

// deletes rules out the verbs that destroy only some things.
func deletes(verb, noun string) bool {
	switch verb {
	case "reset", "flush":
		return noun == "database" || noun == "db"
	case "truncate":
		return noun == "table"
	case "drop":
		return noun != "index" && noun != "zone" // an index of a table can be built again
	}
	return verb != "uninstall"
}

// headNoun returns the last of some words in the singular: delete_project_items deletes no project.
func headNoun(words []string) string {
	if len(words) == 0 {
		return ""
	}
	noun := singular(words[len(words)-1])
	if len(words) > 1 && vocabulary("group claim pool").has(noun) {
		return words[len(words)-2] + " " + noun
	}
	return noun
}

func singular(noun string) string {
	endings := [][2]string{{"ies", "y"}, {"ches", "ch"}, {"xes", "x"}, {"ss", "ss"}, {"s", ""}}
	switch noun {
	case "indices":
		return "index"
	case "kubernetes", "k8s", "ns":
		return noun
	}
	for _, ending := range endings {
		if stem, ok := strings.CutSuffix(noun, ending[0]); ok {
			return stem + ending[1]
		}
	}
	return noun
}
