package shell

import (
	"slices"
	"strings"
)

// IsBuiltin reports whether bash runs name itself, with no program on PATH.
func IsBuiltin(name string) bool {
	return slices.Contains(strings.Fields(`. : [ [[ alias break builtin cd command continue declare echo eval exec exit export
		false getopts hash kill let local mapfile popd printf pushd pwd read readarray readonly return set shift shopt
		source test time trap true type typeset ulimit umask unset wait`), name)
}
