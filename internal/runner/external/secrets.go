package external

import (
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/config/hookfile"
)

// secrets is text that an answer may echo and that must go no further.
type secrets struct {
	always    []string
	inFailure []string // only in the stderr of a hook that gave no verdict
}

func (s *secrets) scrub(text string) string { return hide(text, s.always) }

func hide(text string, secrets []string) string {
	for _, secret := range secrets {
		text = strings.ReplaceAll(text, secret, hookfile.Hidden)
	}
	return text
}

// commandSecrets lists the ways in which a program may echo its command line.
// Interpreters quote the code that they were given in their errors. A single
// line of it may also be the very message that it prints, as in a
// here-document, so a deny loses only the lines that a shell has quoted.
func commandSecrets(command string, argv []string) (s secrets) {
	telling := func(text string) bool { return len(text) >= 12 && strings.ContainsAny(text, " (=") }
	texts := []string{command, strings.Join(argv, " ")}
	for i, word := range argv[1:] {
		if slices.Contains([]string{"-c", "-lc", "-ec", "-e", "-p", "--eval"}, argv[i]) {
			texts = append(texts, word)
		}
	}
	for _, text := range texts {
		if text = strings.TrimSpace(text); telling(text) {
			s.always = append(s.always, text)
		}
		for line := range strings.SplitSeq(text, "\n") {
			if bare := strings.TrimSpace(line); telling(bare) && bare != text {
				s.always = append(s.always, "`"+line+"'", "+ "+bare)
				s.inFailure = append(s.inFailure, bare)
			}
		}
	}
	return s
}
