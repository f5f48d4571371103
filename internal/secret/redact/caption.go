package redact

import (
	"slices"
	"strings"
	"unicode"
)

// This file knows the text that a form shows beside a password's field, which a
// file of translations keeps under a name such as "password".

// passwordWords say "password" in languages that put spaces between words.
var passwordWords = []string{
	"passwort", "kennwort", "mot de passe", "contraseña", "contrasenya", "senha", "palavra-passe", "wachtwoord",
	"lösenord", "passord", "adgangskode", "salasana", "hasło", "heslo", "geslo", "lozinka", "jelszó", "parola",
	"parolă", "şifre", "пароль", "пароля", "парола", "κωδικός", "kata sandi", "kata laluan", "mật khẩu",
	"סיסמה", "كلمة المرور", "رمز عبور", "पासवर्ड",
}

// joinedPasswordWords say it in languages that write the next word onto it.
var joinedPasswordWords = []string{"パスワード", "密码", "密碼", "비밀번호", "รหัสผ่าน"}

// prompts are captions of one word.
var prompts = []string{
	"confirm", "confirmation", "repeat", "retype", "show", "hide", "reset", "current",
	"bestätigen", "wiederholen", "confirmer", "confirmar", "conferma", "bevestigen", "確認", "确认", "확인",
}

// isCaption reports whether value is words alone, and names or prompts for a password.
func isCaption(value string) bool {
	const longest = 160
	value = strings.TrimRight(value, " .:?*：？。")
	if len(value) > longest || strings.ContainsFunc(value, isOutsideCaptions) {
		return false
	}
	value = strings.ToLower(value)
	padded := " " + value + " "
	hasWord := func(word string) bool { return strings.Contains(padded, " "+word+" ") }
	hasPart := func(word string) bool { return strings.Contains(value, word) }
	return slices.Contains(prompts, value) || slices.ContainsFunc(passwordWords, hasWord) ||
		slices.ContainsFunc(joinedPasswordWords, hasPart)
}

func isOutsideCaptions(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsMark(r) && !strings.ContainsRune(" -'’,¿()", r)
}
