package shell_test

import (
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hooks/hooks/internal/policy/effect"
	"github.com/hooks/hooks/internal/policy/shell"
	"github.com/hooks/hooks/internal/test/testenv"
)

func TestRender(t *testing.T) {
	for text, want := range map[string]string{
		`echo {v} "{v}" '{v}' $'{v}'`:       `echo "${HOOK_VAR_V}" "${HOOK_VAR_V}" ''"${HOOK_VAR_V}"'' $''"${HOOK_VAR_V}"$''`,
		`echo {v} ${v} \{v} # {v} {gone}`:   `echo "${HOOK_VAR_V}" ${v} \{v} # {v} {gone}`,
		`{v}/bin/tool | jq '{ v }' {a,{v}}`: `"${HOOK_VAR_V}"/bin/tool | jq '{ v }' {a,"${HOOK_VAR_V}"}`,
	} {
		s, err := shell.ParseScript(text, effect.Programs{})
		require.NoError(t, err, text)
		got, env, unknown, err := s.Render(map[string]string{"v": "x y", "unused": "\x00"})
		require.NoError(t, err)
		assert.Equal(t, want, got)
		assert.Equal(t, []string{"HOOK_VAR_V=x y"}, env)
		assert.Empty(t, unknown)
	}
}

func TestRenderLeavesUnknownNames(t *testing.T) {
	const text = "jq '{name}' | awk '{print}' \"{name}\"; cat <<'E'\n{x}\nE"
	s, err := shell.ParseScript(text, effect.Programs{})
	require.NoError(t, err)
	got, env, unknown, err := s.Render(nil)
	require.NoError(t, err)
	assert.Equal(t, text, got)
	assert.Empty(t, env)
	assert.Equal(t, []string{"name", "print", "x"}, unknown)
}

func TestRenderRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"echo {v} {V}":          "would both travel as HOOK_VAR_V",
		"echo {nul}":            "NUL",
		"cat <<'E'\n{v}\nE":     "quoted delimiter",
		"cat <<E\\F\n{v}\nEF":   "quoted delimiter",
		"cat <<E'F'\n{v}\nEF":   "quoted delimiter",
		`echo "${x:-'{v}'}"`:    "drop the quotes",
		"echo @({v})":           "extended glob",
		"echo `echo \"\\{v}\"`": "backquotes",
	} {
		s, err := shell.ParseScript(text, effect.Programs{})
		require.NoError(t, err, text)
		_, _, _, err = s.Render(map[string]string{"v": "", "V": "", "nul": "\x00"})
		assert.ErrorContains(t, err, want, text)
	}
}

func TestParseScriptRefusesWhatIsEvaluated(t *testing.T) {
	for where, scripts := range map[string][]string{
		"in arithmetic": {
			`echo $(({v} + 1))`, `(( "{v}" ))`, `echo $[{v}]`, `let x={v}`, `for ((i=0; i<{v}; i++)); do :; done`, `[[ {v} -eq 1 ]]`, `[[ -v {v} ]]`,
			`echo ${a[{v}]}`, `a[{v}]=1`, `a=([{v}]=1)`, `echo ${a:{v}}`, `echo ${a:1:{v}}`, `echo $(( $(echo {v}) ))`,
		},
		"in text that a shell runs": {
			`eval echo {v}`, `eval "$(echo {v})"`, `command eval '{v}'`, `trap 'echo {v}' EXIT`, `sh -c 'echo {v}'`, `sudo -u a env /bin/bash -ec "echo {v}"`,
			`xargs sh -c 'echo {v}'`, `find . -exec sh -c 'echo {v}' \;`, `ssh host echo {v}`, `su -c 'echo {v}'`, `env -S 'echo {v}'`, `alias a={v}`,
			`echo "$(sh -c 'echo {v}')"`, `bash -{v} x`, `parallel echo {v}`,
		},
		"in text that is fed to a shell": {
			`echo {v} | sh`, `echo {v} | cat | sudo bash`, `sh <<< {v}`, "sh <<E\necho {v}\nE", "sh <<'E'\necho {v}\nE", `sh < <(echo {v})`, `echo {v} > >(sh)`,
			`echo {v} | xargs -I@ sh -c 'echo @'`, `echo {v} | while read l; do eval "$l"; done`, `{ sh; } <<< {v}`,
		},
		"where its value would choose": {`{v}`, `"{v}" a`, `A=1 {v}`, `sudo {v}`, `$(echo {v})`, `./{v}`, `source {v}`, `. <(echo {v})`, `bash {v}`, `{v}=1`},
		"where the shell reads a name": {`read {v}`, `unset {v}`, `printf -v {v} a`, `printf {v} a`, `test -v {v}`, `export {v}`, `declare "{v}=1"`, `echo >&{v}`, `builtin let {v}`},
		"in a variable":                {`declare -i n={v}`, `local -n n={v}`, `declare -i n; n={v}`, `RANDOM={v}`, `PS4={v}`, `env BASH_ENV={v} a`},
	} {
		for _, script := range scripts {
			_, err := shell.ParseScript(script, effect.Programs{})
			assert.ErrorContains(t, err, "{v} stands "+where, script)
		}
	}
	for script, want := range map[string]string{`echo "{v}`: "does not parse", "echo {v}\r\n": "carriage return"} {
		_, err := shell.ParseScript(script, effect.Programs{})
		assert.ErrorContains(t, err, want)
	}
}

func TestParseScriptAccepts(t *testing.T) {
	for _, script := range []string{
		`echo "unclosed`, `sh -c 'echo "$1"' sh {v}`, `sh -s -- {v} < a.sh`, `bash {v}/a.sh {v}`, `[ {v} -eq 1 ]`, `[ {v} = {v} ]`, `[[ {v} == a ]]`,
		`export A={v}`, `a=({v})`, `env A={v} a`, `sudo -u {v} a {v}`, `timeout {v} a`, `printf '%s' {v}`, `printf "a {v} %s" b`, `echo {v} | sh -c cat`,
		`echo {v} | "$HOME/a"`, `curl x | sh; echo {v}`, `for f in {v}; do :; done`, `case {v} in {v}) ;; esac`, `echo $((1)) > {v}`, `eval a # {v}`,
	} {
		_, err := shell.ParseScript(script, effect.Programs{})
		assert.NoError(t, err, script)
	}
}

func TestCheckWords(t *testing.T) {
	for command, refused := range map[string]bool{
		`sh -c 'echo {v}'`:            true,
		`env A=1 bash -lc 'echo {v}'`: true,
		`ssh host echo {v}`:           true,
		`sh -c 'echo "$1"' sh {v}`:    false,
		`{workspace}/notify {v}`:      false,
		`awk '{print}'`:               false,
		`sh -c 'echo ${v}'`:           false,
		``:                            false,
	} {
		argv, err := shell.Split(command)
		require.NoError(t, err)
		assert.Equal(t, refused, shell.CheckWords(argv, effect.Programs{}) != nil, command)
	}
}

func TestValuesArriveIntact(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		require.NoError(t, seed.Value.Set("1"))
	}
	// Each form prints the value, then a bar.
	portable := []string{
		`printf '%s|' {v}`, `printf %s "{v}|"`, `printf %s '{v}|'`, `x={v}; printf '%s|' "$x"`, `printf '%s|' "$none{v}"`,
		`printf %s "$(printf %s '{v}|')"`, "printf %s \"`printf '%s|' {v}`\"", `printf '%s|' ${none:-{v}}`, `printf %s "${none:-{v}}|"`,
		"printf %s \"$(cat <<E\n{v}|\nE\n)\"", `x="\{v}"; printf '%s|' "${x#?}"`, `sh -c 'printf "%s|" "$1"' sh {v}`,
	}
	// The only command among the pieces leaves a file in the test's directory.
	piece := rapid.OneOf(
		rapid.SampledFrom([]string{"'", `"`, `\`, " ", "\n", ";", "*", "$(touch x)", "`touch x`", "; touch x #", "$HOME", "{v}", "\nE\n", "a[$(touch x)]", "-n"}),
		rapid.Map(rapid.ByteRange(1, 255), func(b byte) string { return string([]byte{b}) }),
	)
	for name, forms := range map[string][]string{
		"sh":   portable,
		"bash": append([]string{`printf %s $'{v}\x7c'`, `x=$'\{v}'; printf '%s|' "${x#?}"`, `a=({v}); printf '%s|' "${a[@]}"`}, portable...),
	} {
		t.Run(name, func(t *testing.T) {
			testenv.Need(t, name)
			path, err := exec.LookPath(name)
			require.NoError(t, err)
			script, err := shell.ParseScript(strings.Join(forms, "\n"), effect.Programs{})
			require.NoError(t, err)
			dir := t.TempDir()
			rapid.Check(t, func(t *rapid.T) {
				value := strings.Join(rapid.SliceOfN(piece, 0, 12).Draw(t, "value"), "")
				text, env, _, err := script.Render(map[string]string{"v": value})
				require.NoError(t, err)
				cmd := exec.Command(path, "-c", text)
				cmd.Dir = dir
				cmd.Env = append([]string{"PATH=" + os.Getenv("PATH")}, env...)
				out, err := cmd.CombinedOutput()
				require.NoError(t, err, "%s", out)
				require.Equal(t, strings.Repeat(value+"|", len(forms)), string(out))
				left, err := os.ReadDir(dir)
				require.NoError(t, err)
				require.Empty(t, left)
			})
		})
	}
}

func FuzzParseScript(f *testing.F) {
	for _, seed := range []string{`echo {v} "a{v}" '{v}' $'\{v}'`, "cat <<E\n{v}\nE", "sudo sh -c x {v} | `a {v}`", `declare -i a={v}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_ = shell.CheckWords(strings.Fields(text), effect.Programs{})
		s, err := shell.ParseScript(text, effect.Programs{})
		if err != nil {
			return
		}
		one, _, _, _ := s.Render(map[string]string{"v": "1"})
		two, _, _, _ := s.Render(map[string]string{"v": "2"})
		require.Equal(t, one, two, "the text depends on a value")
	})
}
