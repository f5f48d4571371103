package dotenv_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/secret/dotenv"
)

func TestInFile(t *testing.T) {
	for text, want := range map[string][]string{
		`API_KEY=Zq7vXk29Lm`:                                   {"Zq7vXk29Lm"},
		`  export API_KEY = "Zq7v Xk#29" # "live"`:             {"Zq7v Xk#29"},
		`# API_KEY='Zq7$vXk29'`:                                {"Zq7$vXk29"},
		`API_KEY: Zq7vXk29Lm`:                                  {"Zq7vXk29Lm"},
		`API_KEY=Zq7vXk#29Lm # live`:                           {"Zq7vXk#29Lm", "Zq7vXk"},
		`DB_PASSWORD=correct horse battery`:                    {"correct horse battery"},
		`DB_URL=mysql://app:Zq7vXk29@db:3306/a`:                {"Zq7vXk29"},
		"PRIVATE_KEY=\"Zq7vXk29Lm\nPa4Hj44kkPo\"\nPORT=808080": {"Zq7vXk29Lm", "Pa4Hj44kkPo"},

		"PORT=5432\nHOST=db-7f3a9c2e1b.c9x8k2m4.example\nMODEL=large-2024-08-06": nil,
		"CLIENT_ID=9fK2xQ7mZp4Lw8Rt1Vb6Nc3Y\nPIN_PASSWORD=7391":                  nil,
		"A_PASSWORD=changeme\nB_SECRET=my-secret-key\nC_TOKEN=${TOKEN}\nD_KEY=":  nil,
		"GOOGLE_APPLICATION_CREDENTIALS=/etc/keys/app.json":                      nil,
		"DB_URL=postgres://postgres:postgres@localhost/app":                      nil,
	} {
		assert.ElementsMatch(t, want, dotenv.InFile(text), text)
	}
}

func TestAFinderSeesAFileChange(t *testing.T) {
	project := t.TempDir()
	path := filepath.Join(project, "a", "b", "c", ".env")
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	var finder dotenv.Finder
	for i, secret := range []string{"Zq7vXk29Lm", "Pa4Hj44kkP"} {
		require.NoError(t, os.WriteFile(path, []byte("API_KEY="+secret), 0o600))
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(time.Duration(i-2)*time.Hour)))
		assert.Equal(t, []string{secret}, finder.InProject(project, filepath.Join(filepath.Dir(path), "d")))
		assert.Empty(t, finder.InProject(project, project), "it lies too deep to be searched for")
	}
}
