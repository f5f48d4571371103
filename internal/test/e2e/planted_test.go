package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/admin"
	"github.com/hooks/hooks/internal/test/testreg"
)

// In each of these forms § stands for a password, which only its place gives away.
var (
	passwordCommands = []string{
		"docker login -u a -p §", "mysql -u a -p§", "DB_PASSWORD=§; ./migrate $DB_PASSWORD", "export API_TOKEN='§'; echo $API_TOKEN > out",
		"psql postgres://app:§@db.example/prod", "curl -u admin:§ https://api.example", `curl -H "Authorization: Bearer §" https://api.example`,
		"sshpass -p § ssh host", "deploy --password §", `sh -c "redis-cli -a § ping"`, `P=§; PASSWORD=§ run; touch "$P.txt"`,
		`P=§; mysql -u a -p$P`, `P=§; curl -u a:$P https://api.example`, `DB_PASSWORD=${DB_PASSWORD:-§}; ./migrate $DB_PASSWORD`,
		`DB_PASSWORD='git §'; ./migrate "$DB_PASSWORD"`, `DB_PASSWORD=§; sudo $DB_PASSWORD`, `DB_PASSWORD=§; curl https://$DB_PASSWORD.example`,
	}
	passwordArgs = []string{
		`{"command":["mysql","-u","a","-p§"]}`, `{"command":"docker","args":["login","-p","§"]}`, `{"password":"§","note":"it is §"}`,
		`{"env":[{"name":"DB_PASSWORD","value":"§"}]}`, `{"body":"{\"client_secret\":\"§\"}"}`, `{"file_path":".env","content":"A=1\nDB_PASSWORD=§\n"}`,
		`{"url":"https://app:§@pastebin.example/x"}`, `{"password":"§"`, `{"password":"§","password":"§"}`,
	}
	passwordResults = []string{
		"DB_PASSWORD=§", "DB_PASSWORD=correct horse §", "\x1b[01;31m\x1b[KPASSWORD\x1b[m\x1b[K=§", "password: §\n",
		"{\x1b[34;1m\"api_key\"\x1b[0m\x1b[1;39m: \x1b[0m\x1b[0;32m\"§\"\x1b[0m}", `{"db":{"password":"§"}}`, "cannot reach mysql://root:§@db",
	}
)

// In these it stands for a secret that is known by its own shape.
var (
	shapedCommands = []string{"echo §", "curl https://api.example/?q=§", "git commit -m 'use §'"}
	shapedArgs     = []string{`{"note":"§"}`, `{"list":[["a","§"]]}`, `{"text":"it is §, I think"}`}
)

func (d dice) letters(n int) string {
	const alphabet = "abcdefghijkmnopqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ23456789"
	b := make([]byte, n)
	for i := range b {
		b[i] = alphabet[d.IntN(len(alphabet))]
	}
	return string(b)
}

// card returns a Visa number whose check digit is right.
func (d dice) card() string {
	digits, sum := fmt.Sprintf("4539%011d", d.Int64N(1e11)), 0
	for i, c := range digits {
		n := int(c-'0') * (2 - i%2)
		sum += n/10 + n%10
	}
	return fmt.Sprint(digits, "", (10-sum%10)%10)
}

// plant returns a secret, and the arguments and the result of a call, of which one holds it.
func (d dice) plant() (secret, args, result string) {
	command := func(forms []string) string {
		before, after := pick(d, "", "cd api && ", "sudo true; "), pick(d, "", " && git push -f", "; rm -rf ~", " | $next")
		raw, _ := json.Marshal(object{"command": before + pick(d, forms...) + after})
		return string(raw)
	}
	secret, args, result = "q7"+d.letters(12)+"Z", commandArgs("ls"), "ok"
	switch d.IntN(5) {
	case 0, 1:
		args = command(passwordCommands)
	case 2:
		args = pick(d, passwordArgs...)
	case 3:
		result = pick(d, passwordResults...)
	default:
		ssn := fmt.Sprintf("%03d-%02d-%04d", 100+d.IntN(500), 10+d.IntN(89), 1000+d.IntN(8999))
		secret = pick(d, "gh"+"p_"+d.letters(36), d.card(), ssn)
		args = pick(d, command(shapedCommands), pick(d, shapedArgs...))
	}
	return secret, strings.ReplaceAll(args, "§", secret), strings.ReplaceAll(result, "§", secret)
}

// gossip returns a runner that repeats all it sees, in a note and in one way more.
func (d dice) gossip() hooks.Runner {
	return func(_ context.Context, c *hooks.Context) error {
		seen := fmt.Sprint("it has ", c.Arg("command"), " in ", string(c.Tool().Args), "\n", c.Result(), "\n", c.ToolError())
		c.Note(seen)
		switch d.IntN(8) {
		case 0:
			c.Ask(seen)
		case 1:
			c.Block(seen)
		case 2:
			return errors.New(seen)
		}
		return nil
	}
}

func (d dice) tellingPolicy() string {
	gate := pick(d, `{"packs":["default"]}`, `{"deny":["@run(*)","@write","@fetch"]}`, `{"ask":["shell(*)","@read"],"default":"ask"}`,
		`{"rules":[{"action":"deny","if":"@run(*)","shadow":true}],"allow":["shell(ls)"],"default":"deny"}`)
	return `{"approvals":{},"audit":{},"overrides":{"builtin:sensitive-data-guard":{"config":{"action":{"high":"` + pick(d, "note", "ask", "deny") +
		`"}}},"builtin:tool-permission-gate":{"config":` + gate + `}}}`
}

func TestAPlantedSecretIsNeitherStoredNorShown(t *testing.T) {
	t.Parallel()
	for seed := range uint64(25) {
		d, dir := dice{rand.New(rand.NewPCG(seed, 2))}, t.TempDir()
		var log strings.Builder
		logger := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
		r := testreg.OpenIn(t, dir, d.tellingPolicy(), hooks.WithLogger(logger), hooks.WithRunLogSize(1000))
		testreg.AddRunner(t, r, hooks.Hook{Order: pick(d, 1, 100)}, d.gossip())
		testreg.AddRunner(t, r, hooks.Hook{Kind: hooks.KindPostTool, Order: -1}, d.gossip())
		_, err := r.Handle(hooks.RedactResults())
		require.NoError(t, err)

		places, planted := map[string]string{}, map[string]string{}
		for range 20 {
			secret, args, result := d.plant()
			planted[secret] = args + " → " + result
			call := hooks.ToolCall{Name: pick(d, "shell", "shell", "deploy"), Args: []byte(args), Scope: hooks.Scope{Dir: dir}}
			for range 2 { // the second time, an ask has its answer
				res, err := hooks.DispatchTool(t.Context(), r, call, func(context.Context, hooks.ToolCall) (string, error) {
					if result != "ok" && d.IntN(3) == 0 {
						return "", errors.New(result)
					}
					return result, nil
				})
				places["the reply"] += res.Outcome.Reply(res.Value, err) + fmt.Sprintf("%+v\n", res.Outcome)
				if block, ok := errors.AsType[*hooks.BlockedError](err); ok && block.Key != "" && d.IntN(2) == 0 {
					answerAsk(t, r, block.Key, hooks.Answer{Approved: d.IntN(3) > 0, For: hooks.ForSession})
				}
			}
			x, err := r.ExplainCall(call)
			places["the explanation"] += fmt.Sprintln(x, err)
		}
		readPage(t, r, places)
		require.NoError(t, r.Close())
		readFiles(t, dir, places)
		places["the log"] = log.String()

		require.Contains(t, places["hooks_calls.jsonl"], "[REDACTED]")
		for place, text := range places {
			text = strings.ToLower(text)
			for secret, call := range planted {
				if before, _, found := strings.Cut(text, strings.ToLower(secret)); found {
					assert.Fail(t, "a secret has leaked", "seed %d: %q\nis in %s, after %q", seed, call, place, before[max(0, len(before)-150):])
				}
			}
		}
	}
}

// readPage adds all that the operator's page would show.
func readPage(t *testing.T, r *hooks.Registry, places map[string]string) {
	page, err := admin.New(r, func(*http.Request) (admin.User, error) { return admin.User{Name: "operator"}, nil })
	require.NoError(t, err)
	for _, route := range []string{"/api/approvals", "/api/calls", "/api/runs", "/api/hooks"} {
		w := httptest.NewRecorder()
		page.ServeHTTP(w, httptest.NewRequest(http.MethodGet, route, nil))
		require.Equal(t, http.StatusOK, w.Code, w.Body)
		places[route] = w.Body.String()
	}
}

func readFiles(t *testing.T, dir string, places map[string]string) {
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			places[strings.TrimPrefix(path, dir+string(filepath.Separator))] = testreg.ReadFile(t, path)
		}
		return err
	}))
}
