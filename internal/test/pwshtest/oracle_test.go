//go:build integration && unix

package pwshtest

import (
	_ "embed" // for the scripts
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/rawjson"
)

// A parsed is what PowerShell's own parser makes of a script.
type parsed struct {
	Script   string
	Valid    bool
	Commands []string // the name of each, as it is written
}

// parseEach turns each $script into a parsed. A block that is run in place is no command to us.
const parseEach = `
	$errors = $null
	$tree = [Management.Automation.Language.Parser]::ParseInput($script, [ref]$null, [ref]$errors)
	$names = foreach ($c in $tree.FindAll({ $args[0] -is [Management.Automation.Language.CommandAst] }, $true)) {
		$name = $c.CommandElements[0]
		if ($name -isnot [Management.Automation.Language.ScriptBlockExpressionAst]) { $name.Extent.Text }
	}
	@{ Script = $script; Valid = $errors.Count -eq 0; Commands = @($names) }`

func oracle(t *testing.T, scripts []string) (all []parsed) {
	t.Helper()
	ask(t, "foreach ($script in $question) {"+parseEach+"}", scripts, &all)
	require.Len(t, all, len(scripts))
	return all
}

// A tally counts the valid scripts by how far we read them.
type tally struct{ valid, parsed, decided, commands int }

// compare wants every command of the oracle among ours, wherever we parse a script within the limits.
func compare(t *testing.T, all []parsed) (n tally) {
	t.Helper()
	dir := t.TempDir()
	for _, p := range all {
		if !p.Valid { // PowerShell runs none of it
			continue
		}
		n.valid++
		call := effect.Call{Tool: "PowerShell", Args: `{"command":` + rawjson.Quote(p.Script) + "}", Dir: dir}
		listing := effect.Of(call.Input()).Listing
		if strings.HasPrefix(listing.Doubt, "it does not parse") || listing.Doubt == "it is too long" {
			continue
		}
		n.parsed++
		if listing.Doubt != "" {
			continue
		}
		n.decided++
		n.commands += len(p.Commands)
		for _, name := range p.Commands {
			startsWithName := func(c shell.Command) bool {
				return strings.HasPrefix(c.Source, strings.TrimSpace(name)) ||
					strings.ContainsAny(c.Source[:min(1, len(c.Source))], "&.") && strings.Contains(c.Source, strings.TrimSpace(name))
			}
			assert.True(t, slices.ContainsFunc(listing.Written, startsWithName), "%q is not found in %.300q", name, p.Script)
		}
	}
	t.Logf("%d valid scripts: %d parse, and %d are decided, with %d commands", n.valid, n.parsed, n.decided, n.commands)
	return n
}

// ownScripts has an empty line between two scripts.
//
//go:embed testdata/scripts.txt
var ownScripts string

func TestOurOwnScriptsAreReadAsPowerShellReadsThem(t *testing.T) {
	t.Parallel()
	scripts := strings.Split(strings.TrimSpace(ownScripts), "\n\n")
	for _, script := range scripts {
		scripts = append(scripts, strings.ReplaceAll(script, "\n", "\r\n"))
	}
	all := oracle(t, scripts)
	for _, p := range all {
		assert.True(t, p.Valid, p.Script)
	}
	assert.Equal(t, len(scripts), compare(t, all).decided)
}

func TestTheScriptsThatShipWithPowerShell(t *testing.T) {
	t.Parallel()
	const files = `foreach ($file in Get-ChildItem $PSHOME -Recurse -Include *.ps1, *.psm1) {
		$script = Get-Content -Raw $file;`
	const functions = `
		$whole = [Management.Automation.Language.Parser]::ParseInput($script, [ref]$null, [ref]$null)
		foreach ($script in $whole.FindAll({ $args[0] -is [Management.Automation.Language.FunctionDefinitionAst] }, $false).Extent.Text) {`
	for name, script := range map[string]string{"files": files + parseEach + "}", "functions": files + functions + parseEach + "}}"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var all []parsed
			ask(t, script, nil, &all)
			n := compare(t, all)
			assert.Greater(t, n.parsed*100, n.valid*90)
			assert.Positive(t, n.commands)
		})
	}
}

// Scripts that are put together at random find where the two parsers end a word, a string
// or a comment in different places.
func TestRandomScriptsHideNoCommand(t *testing.T) {
	t.Parallel()
	pieces := []string{
		" ", " ", " ", "\n", "\n", "\r", ";", ";", "|", "&", "&&", ".", ",", "`", "`\n", "#", "<#", "#>", "'", "'", `"`, `"`, "‘", "”", "–", "\u00a0",
		"\u2028", "\u0085", "(", ")", "{", "}", "[", "]", "$(", "@(", "@{", "${", "@'\n", "\n'@", "@\"\n", "\n\"@", "$", "@", "$a", "$a:", "::", ":", "?", "=",
		"-", "-p", "--", "--%", "+", "*", "/", `\`, "!", ">", "2>", "2>&1", "1", "1e", "0x", "kb", "..", "[int]", "a", "a", "if", "return", "end", "data",
		"(one)", "$(two)", ";three", "\nfour", "|five", "{six}", "'b'", `"c"`, `"$(seven)"`,
	}
	random := rand.New(rand.NewPCG(1, 2))
	scripts := make([]string, 10000)
	for i := range scripts {
		scripts[i] = []string{"", "echo ", "$a = "}[random.IntN(3)]
		for range 2 + random.IntN(6) {
			scripts[i] += pieces[random.IntN(len(pieces))]
		}
	}
	assert.Greater(t, compare(t, oracle(t, scripts)).decided, len(scripts)/10)
}

// A parameter that takes a value, and is taken for a switch, would shift the others.
func TestTheTableKnowsTheParametersOfCmdletsThatTouchFiles(t *testing.T) {
	t.Parallel()
	cmdlets := strings.Fields("Remove-Item Get-Content Set-Content Add-Content Clear-Content Out-File Tee-Object Copy-Item Move-Item " +
		"Rename-Item New-Item Get-ChildItem Select-String Invoke-WebRequest Invoke-RestMethod Start-Process Expand-Archive Compress-Archive")
	var parameters []struct{ Cmdlet, Name string }
	ask(t, `foreach ($cmdlet in $question) {
		foreach ($p in (Get-Command $cmdlet).Parameters.Values | Where-Object { -not $_.SwitchParameter }) {
			foreach ($name in @($p.Name) + $p.Aliases) { @{ Cmdlet = $cmdlet; Name = $name } }
		}
	}`, cmdlets, &parameters)
	require.NotEmpty(t, parameters)
	for _, p := range parameters {
		call := effect.Call{Tool: "PowerShell", Args: `{"command":"` + p.Cmdlet + " -" + p.Name + ` value"}`, Dir: t.TempDir()}
		takes := func(o effect.Option) bool { return o.Is(strings.ToLower(p.Name)) && o.Value == "value" }
		assert.True(t, slices.ContainsFunc(effect.Of(call.Input()).Commands[0].Options, takes), "%s -%s", p.Cmdlet, p.Name)
	}
}
