package shell_test

import (
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/test/testenv"
)

// The parser is not bash. This test builds scripts from the syntax on which
// they might differ, and has bash run those in which the listing sees no
// probe. The probe is a function that prints, and PATH is an empty directory.
func TestListingAgreesWithBash(t *testing.T) {
	testenv.Need(t, "bash")
	bash, err := exec.LookPath("bash")
	require.NoError(t, err)
	pieces := []string{
		" ", " ", "\n", "\n", ";", "|", "'", `"`, `\`, "\\\n", "#", " #", "`", "\\`", "$", "$(", "(", ")", "${a:-", "${a#", "{", "}", ",", "$'", "$((", "))",
		"<<E", "<<'E'", "<<-E", "\nE\n", "E", "\t", "<(", "[", "]", "a=", ": ", "eval ", "probe", " probe ", "\nprobe\n", "$(probe)", "`probe`",
	}
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	for runs := 0; runs < 400; {
		script := ": "
		for range 2 + random.IntN(8) {
			script += pieces[random.IntN(len(pieces))]
		}
		l := read(script)
		isProbe := func(c shell.Command) bool { return c.Words[0] == "probe" }
		if !strings.Contains(script, "probe") || l.Unclear != "" || slices.ContainsFunc(l.Written, isProbe) {
			continue
		}
		runs++
		cmd := exec.Command(bash, "-c", "probe() { echo PROBED >&2; }\n"+script)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + dir}
		out, _ := cmd.CombinedOutput() // most of these scripts fail
		assert.NotContains(t, string(out), "PROBED", "%q", script)
	}
}
