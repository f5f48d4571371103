package dotenv_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/secret/dotenv"
	"github.com/hooks/hooks/internal/secret/redact"
)

// tree makes a directory with these files.
func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return root
}

// forModel returns what masks the results of a project with this .env file.
func forModel(t *testing.T, file string) *redact.Redactor {
	t.Helper()
	project := tree(t, map[string]string{".env": file})
	return redact.New().With(new(dotenv.Finder).InProject(project, project)...).ForModel()
}

func TestAValueIsMaskedAsProgramsPrintIt(t *testing.T) {
	for file, printed := range map[string][]string{
		`DB_PW=k29dLq0zzP`:            {"k29dLq0zzP"},
		`ADMINPW=bluehorse`:           {"bluehorse"},
		`HASH_SALT=s9d8f7g6h5j4`:      {"s9d8f7g6h5j4"},
		`MAILGUN_KEY=3f9a1c7e2b8d`:    {"3f9a1c7e2b8d"},
		`API_KEY_MAPS=3f9a1c7e2b8d`:   {"3f9a1c7e2b8d"},
		`GRAFANA_PASS=Summer2024!`:    {"Summer2024!"},
		`AUTH_HEADER=Basic k29dLq0zz`: {"k29dLq0zz"},
		`DB_PASSWORD=Passwort`:        {"Passwort"},
		`DB_PASSWORD=SecurePass123!`:  {"SecurePass123!"},

		`STRIPE_WEBHOOK=https://hooks.example/in/8f3kq9Zx7LmW2pQ4vB6n`: {"8f3kq9Zx7LmW2pQ4vB6n"},
		`PING_URL=https://ping.example/?c=8f3kq9Zx7LmW2pQ4vB6n`:        {"8f3kq9Zx7LmW2pQ4vB6n"},
		`ERRORS_DSN=https://4f9a1c7e2b8d4f60a3c5@errors.example/1`:     {"4f9a1c7e2b8d4f60a3c5"},

		`DB_URL=mysql://app:Zq8%40vLm29xx@db/a`: {"Zq8%40vLm29xx", "Zq8@vLm29xx"},
		`DB_PASSWORD="k9@f/2 Lq!zz"`: {
			"k9%40f%2F2+Lq%21zz", "k9%40f%2F2%20Lq%21zz", "k9%40f/2%20Lq%21zz", "k9%40f%2F2%20Lq!zz", `k9@f\/2 Lq!zz`,
		},
		`DB_PASSWORD='a"b\c9Xk2<mm'`:   {`a"b\\c9Xk2<mm`, `a\"b\\c9Xk2<mm`, `a\"b\\c9Xk2\u003cmm`},
		`DB_PASSWORD="a\"b\\c9Xk2<mm"`: {`a"b\c9Xk2<mm`, `a"b\\c9Xk2<mm`, `a\"b\\c9Xk2<mm`},
		`DB_PASSWORD=Zq8ävLm29`:        {`Zq8\u00e4vLm29`},
		`DB_PASSWORD=Zq8$$vLm29`:       {"Zq8$vLm29"},
		`DB_PASSWORD='Zq8$vLm29'`:      {"Zq8$$vLm29"},

		`APP_KEY=base64:Zm9vYmFyYmF6cXV4MTIzNDU2Nzg5MGFiY2RlZmdoaWo=`: {"Zm9vYmFyYmF6cXV4MTIzNDU2Nzg5MGFiY2RlZmdoaWo="},
	} {
		r := forModel(t, file)
		for _, value := range printed {
			assert.Equal(t, "using [REDACTED] now", r.String("using "+value+" now"), file)
		}
	}
}

func TestASettingThatIsNoSecretStays(t *testing.T) {
	for _, line := range []string{
		"API_KEY_HEADER=X-Api-Key", "AUTH_HEADER=Authorization", "TOKEN_HEADER=x-access-token",
		"SECRET_NAME=prod-db-credentials", "PASSWORD_FILE=db_password.txt", "PRIVATE_KEY_PATH=keys/jwt.pem",
		"PASSWORD_MIN_LENGTH=100000", "TOKEN_PREFIX=acme_live", "KEY_CURVE=secp256k1", "SALT_ROUNDS=100000",
		"CACHE_KEY=3f9a1c7e2b8d", "SORT_KEY=created_at", "RENDER_PASS=shadows", "PWD=/home/a/k29dLq0zzP",
		"DB_PW=changeme", "WEBHOOK_URL=https://app.example/api/webhooks/stripe",
		"ISSUER=https://login.example/3f2b8c1e-9d4a-4c7b-8e2f-1a6d5c9b7e30/v2.0",
	} {
		assert.Empty(t, dotenv.InFile(line), line)
		assert.Equal(t, line, forModel(t, line).String(line))
	}
}

func TestEveryFileInEnvsCounts(t *testing.T) {
	project := tree(t, map[string]string{
		".envs/.production/.django":         "API_KEY=Zq7vXk29Lm",
		".envs/.production/.django.example": "API_KEY=Hh3kLm20Qz",
		"backend/.envs/local":               "API_KEY=Pa4Hj44kkP",
	})
	assert.ElementsMatch(t, []string{"Zq7vXk29Lm", "Pa4Hj44kkP"}, new(dotenv.Finder).InProject(project, project))
}

func TestAWorktreeKnowsTheSecretsOfItsMainCheckout(t *testing.T) {
	root := tree(t, map[string]string{
		"main/web/.env":                    "API_KEY=Zq7vXk29Lm",
		"main/.git/worktrees/wt/commondir": "../..\n",
		"wt/.git":                          "gitdir: ../main/.git/worktrees/wt\n",
		"wt/web/.env":                      "API_KEY=Pa4Hj44kkP",
	})
	for _, project := range []string{filepath.Join(root, "wt"), filepath.Join(root, "wt", "web")} {
		assert.ElementsMatch(t, []string{"Zq7vXk29Lm", "Pa4Hj44kkP"}, new(dotenv.Finder).InProject(project, project))
	}
}
