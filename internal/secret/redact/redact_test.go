package redact_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/secret/redact"
)

// plain knows the built-in formats alone.
var plain *redact.Redactor

// fake builds a token at run time, so that no secret scanner finds one here.
func fake(prefix string, n int) string { return prefix + strings.Repeat("aB3xK9", n)[:n] }

func pem(edge, label string) string { return "-----" + edge + " " + label + "-----" }

var (
	github  = fake("ghp_", 36)
	jwt     = fake("eyJ", 20) + "." + fake("eyJ", 30) + "." + fake("", 43)
	keyLine = fake("MII", 61)
	begin   = pem("BEGIN", "RSA PRIVATE KEY")
	end     = pem("END", "RSA PRIVATE KEY")
)

// positives have each secret between « and ».
var positives = []string{
	"id «AKIA" + strings.Repeat("Q7", 8) + "».",
	"«ASIA" + strings.Repeat("Q7", 8) + "»",
	"«" + github + "»",
	"«" + fake("github_pat_11A_", 70) + "»",
	"«ghs_123_" + jwt + "»",
	"Use «" + fake("glpat-", 27) + ".01.1a2b3c4d5».",
	"«" + fake("xoxb-123-456-", 24) + "»",
	"https://«" + fake("hooks.slack.com/services/T0123/B0123/", 24) + "»",
	"«" + fake("sk_live_", 24) + "»",
	"«" + fake("whsec_", 32) + "»",
	"«" + fake("sk-", 48) + "»",
	"«" + fake("sk-proj-a_b-", 100) + "»",
	"«" + fake("sk-ant-api03-", 95) + "»",
	"?key=«" + fake("AIza", 35) + "»&q=1",
	"«" + fake("ya29.", 80) + "»",
	"«" + fake("npm_", 36) + "»",
	`line\n«` + github + `»\n`,
	"q%3D«" + github + "»",
	"\x1b[1;31m«" + github + "»\x1b[0m",
	"토큰은«" + github + "»입니다",
	"https://«" + github + "»@github.com/o/r",
	"got «" + jwt + "».",
	"«" + fake("eyJ", 20) + "." + fake("eyJ", 30) + "».",

	"curl -H 'Authorization: Bearer «abcdef»' x",
	"Authorization: Basic «dXNlcjpwdw==»",
	"authorization: token «a1b2c3»",
	"sent Bearer «a1b2c3d4e5».",
	`curl -H "X-Api-Key:«a1b2c3»"`,
	"Cookie: «a=b; sid=c»\nHost: x",

	"a\n«" + begin + "\n" + keyLine + "\nAB==\n" + end + "»\nb",
	"«" + begin + "\nabc\n" + end + "»",
	"«" + begin + `\n` + keyLine + `\n` + end + `»\n`,
	"«" + begin + "\nProc-Type: 4,ENCRYPTED\nDEK-Info: DES,01\n\n" + keyLine + "\n" + end + "»",
	"1\t«" + begin + "\n2\t" + keyLine + "\n3\t" + keyLine + "»\n(2 lines shown)",
	"«" + begin + "\n" + keyLine + "\nMIIab»…[cut]",
	"«" + begin + "\nMIIab»",
	"private_key: «" + begin + "\n" + keyLine + "\n" + end + "»",
	"«" + pem("BEGIN", "PGP PRIVATE KEY BLOCK") + "\n\n" + keyLine + "\n" + pem("END", "PGP PRIVATE KEY BLOCK") + "»",

	"postgres://bob:«hunter»@db/app",
	"redis://:«p@ss#1»@cache:6379",

	"PASSWORD=«password»",
	"export GITHUB_TOKEN=«abc» && make",
	"PGPASSWORD=«a&b;c(d» psql",
	"mysql --password=«x» db",
	"login --token «a1b2c3» --verbose",
	`login --password "«two words»"`,
	"GET /?access_token=«abc»&page=2",
	"Server=db;Password=«abc»;Pooling=true",
	"//packages.example.com/:_authToken=«abc»",
	"aws_secret_access_key = «/" + strings.Repeat("wJalK/", 6) + "»",
	"db:\n  password: «swordfish»\n  user: bob",
	"login failed (password: «hunter2»), retrying",
	"password: «Xk3(9fj»",
	"password: «123456»",
	"PASSWORD=«$2b$12$abc»",
	`{"apiKey": "«a\"b»", "n": 1}`,
	`{\"client_secret\":\"«a\\\"b»\",\"n\":1}`,
	`x\ntoken=«abc»\ny`,
	`password := "«hunter»"`,
	`'secret' => '«abc»',`,
	`os.environ["API_KEY"] = "«abc»"`,
	`{"password": "«cut of»`,
	"PASSWORD=«" + redact.Mask + "tail»",
}

var negatives = []string{
	"",
	redact.Mask,
	"PASSWORD=" + redact.Mask,
	"123e4567-e89b-12d3-a456-426614174000",
	"commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
	"sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
	"session_id=4f2a9c max_tokens=4096 author=bob token_count=12",
	"next_page_token=CiAKGjBp",
	"PWD=/home/bob",
	"task-management-for-distributed-teams",
	"sk-learn-is-a-library-for-python",
	"ASIAPACIFICREGIONALSALES",
	"npm_config_registry_mirror_for_the_build",
	"base64," + fake("eyJ", 60),
	"ghp_short",

	"token := lexer.Next()",
	`password = os.Getenv("X")`,
	`password = os.environ["X"]`,
	"token = sha256(seed)",
	"self.token = token",
	"line.Token = line.Token[1:]",
	"auth = base64.b64encode(raw).decode('ascii')",
	"SO_COOKIE = 0x39",
	"token = cfg.S3.Token",
	"connect(password=password, token=self.token)",
	"connect(token=None)",
	"if token == other {",
	"\tToken: tok,",
	"\tSecret: []byte(s),",
	"  password: string;",
	"    token: Option<String>,",
	"    token: &'a str,",
	"let t = Token::new(1);",
	"tokens.map(token => token.id2)",
	`input("Password: ")`,
	`url := "?token=" + t + "&x"`,
	`log.Printf("token=%s", t)`,
	`"Authorization": "Bearer " + t`,
	`f"token={token}"`,
	`strings.HasPrefix(s, "` + begin + `")`,
	`header, footer := "` + begin + `", "` + end + `"`,

	"TOKEN=$TOKEN",
	`TOKEN="${TOKEN:-}"`,
	"TOKEN=$(cat file)",
	"TOKEN=",
	"token: ${{ secrets.TOKEN }}",
	"API_KEY=<your-key>",
	"password: ********",
	"id-token: write",
	"GOOGLE_APPLICATION_CREDENTIALS=/etc/app/key.json",
	`-H "Authorization: Bearer $TOKEN"`,
	"docker login --password-stdin",
	"postgres://bob:${PW}@db/app",
	"https://example.com:8080?to=a@b.com",
	"ssh://git@host:22/repo",
	"http://auth:8080 and auth:8080",
	"arn:aws:secretsmanager:eu-west-1:1:secret:prod-a1B2c3",
	pem("BEGIN", "CERTIFICATE") + "\n" + keyLine + "\n" + pem("END", "CERTIFICATE"),

	"missing token: please log in again",
	"the call holds a secret: credential (high)",
	"blocked by user:no-secrets: .env is protected",
	"secrets: can't be read",
	"cat: /etc/passwd: Permission denied",
	"use --password to set one",
	"Bearer authentication is required",
	"a file that starts with " + begin + " here.",
}

var marked = regexp.MustCompile(`(?s)«.*?»`)

func unmark(s string) string { return strings.NewReplacer("«", "", "»", "").Replace(s) }

func TestStringMasks(t *testing.T) {
	for _, s := range positives {
		want := marked.ReplaceAllString(s, redact.Mask)
		assert.Equal(t, want, plain.String(unmark(s)))
		assert.Equal(t, want, plain.String(want))
	}
}

func TestStringLeavesCleanTextForFree(t *testing.T) {
	for _, s := range negatives {
		assert.Equal(t, s, plain.String(s))
		assert.Zero(t, testing.AllocsPerRun(10, func() { plain.String(s) }), s)
	}
}

func TestAddedPatterns(t *testing.T) {
	for _, c := range []struct{ pattern, s, want string }{
		{`acme-\d+`, "acme-1 " + github, "[REDACTED] [REDACTED]"},
		{`id ghp_a`, "id " + github, "[REDACTED]"},
		{`[A-Z]+`, "a B", "a [REDACTED]"},
		{`x*`, "abc", "abc"},
		{`\]a`, "]" + strings.Repeat("a", 100), "[REDACTED]"},
	} {
		r := redact.New(nil, regexp.MustCompile(c.pattern))
		assert.Equal(t, c.want, r.String(c.s), c.pattern)
		assert.Equal(t, c.want, r.String(c.want), c.pattern)
	}
}

func TestSecretKey(t *testing.T) {
	for _, name := range strings.Fields(`api_key apiKey APIKey apikey X-Api-Key Authorization client-secret
		GITHUB_TOKEN githubPAT_token password2 PGPASSWORD db.pass MYSQL_PWD SECRET_KEY_BASE accessToken
		AWS_SECRET_ACCESS_KEY private_key Set-Cookie credentials _auth password_confirmation`) {
		assert.True(t, redact.SecretKey(name), name)
	}
	for _, name := range strings.Split("max_tokens author session_id key public_key token_count tokenizer "+
		"secretary password_file nextPageToken eos_token PWD bypass first_pass monkey oauth value _ ", " ") {
		assert.False(t, redact.SecretKey(name), name)
	}
}

func FuzzRedactor(f *testing.F) {
	for _, s := range append(negatives, positives...) {
		f.Add(unmark(s))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, template := range append(readCases(f, "masked.txt"), readCases(f, "kept.txt")...) {
		s, _ := fillIn(random, template)
		f.Add(unmark(s))
	}
	for _, c := range documents {
		f.Add(c.raw)
	}
	f.Add("glued" + github)
	f.Add(`{"key":"\q","value":1}`)
	f.Fuzz(func(t *testing.T, s string) {
		masked := plain.String(s)
		require.Equal(t, masked, plain.String(masked))
		require.False(t, strings.HasSuffix(plain.String(s+" "+github), github), "the text hid the token after it")

		plain.JSON(s)
		for _, raw := range []string{s, rawjson.Quote(s)} {
			if rawjson.Check(raw) != nil {
				continue
			}
			masked := plain.JSON(raw)
			require.NoError(t, rawjson.Check(masked))
			require.Equal(t, masked, plain.JSON(masked))
			require.Equal(t, masked != raw, plain.Find(raw) != 0)
		}
	})
}
