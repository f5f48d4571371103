package sensitive_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/secret/redact"
	"github.com/hooks/hooks/internal/secret/sensitive"
)

func asks(t *testing.T, text string) bool {
	t.Helper()
	policy := sensitive.Policy{sensitive.Note, sensitive.Note, sensitive.Ask}
	found, _, err := policy.Apply(t.Context(), nil, args(text))
	require.NoError(t, err)
	return found[sensitive.Ask] != ""
}

func TestNobodyIsAskedAboutThePasswordOfATest(t *testing.T) {
	for _, value := range []string{
		"wrong-password", "wrongpassword", "Passw0rd!", "P@ssw0rd", "hunter2", "SecurePass123!", "Test1234!", "s3cr3t",
		"django-insecure-dev-key", "NewPassword1!",
	} {
		text := `login("bob", password="` + value + `")`
		assert.False(t, asks(t, text), value)
		assert.NotContains(t, redact.New().String(text), value, "what is stored")
	}
}

func TestTheLabelOfAPasswordFieldIsNoPassword(t *testing.T) {
	for _, label := range []string{
		"Passwort", "Contraseña", "パスワード", "新しいパスワード", "Mot de passe", "Confirmer le mot de passe", "Пароль",
		"Passwort bestätigen", "Confirm", "Senha:", "비밀번호 확인",
	} {
		for _, text := range []string{
			`{"password": "` + label + `"}`, `  "confirmPassword": "` + label + `",`, "  password: " + label + "\n",
		} {
			assert.False(t, asks(t, text), text)
			assert.Equal(t, args(text), redact.New().ForModel().JSON(args(text)))
		}
	}
}

func TestAPasswordThatLooksRealIsAskedAboutAndMasked(t *testing.T) {
	for _, value := range []string{
		"Summer2024!", "P@ssw0rd2024", "MyTestApp#2931", "Welcome1", "Passwort2024", "MeinPasswort", "Passwort!x",
		"django-insecure-k29dLq0zzP", "correct horse battery", "пароль77", "grünerApfel", "k29dLq0zzP", "4031",
	} {
		text := `{"password": "` + value + `"}`
		assert.True(t, asks(t, text), value)
		assert.NotContains(t, redact.New().ForModel().JSON(args(text)), value)
	}
}
