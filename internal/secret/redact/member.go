package redact

import "strings"

// This file judges what is under a secret's name in JSON. Much of it is no
// secret: {"token": {"symbol": "USDC"}}, {"auth": {"provider": "github"}}.

// Each list holds words that may end the name of a member.
const (
	// descriptors say what a secret is like, or are fields of schemas and lock files.
	descriptors = "type format title description label pattern required length ref version resolved integrity " +
		"hashes markers index license specifier address fingerprint arn mint"

	// attributes are secrets only if they look random.
	attributes = "name names username login email id ids uid kind provider method methods mode scheme strategy " +
		"algorithm alg scope scopes role roles issuer audience realm domain host port path file namespace region " +
		"tenant symbol decimals status state timeout ttl age expires expiry expiration in at seconds ms days " +
		"count size limit min max retries attempts rounds cost supply amount balance price site source driver"

	// carriers hold the secret itself.
	carriers = "value values raw plain plaintext data content pin otp pass pwd basic bearer signature " +
		"access refresh current previous old new"

	// methods are ways to sign in.
	methods = "github gitlab google microsoft azure aws okta ldap saml oidc sso kerberos kubernetes iam local " +
		"password session cookie jwt apikey anonymous public private mtls"

	// grants before "token" leave no doubt about what sort of token is meant.
	grants = "access refresh api auth bearer session id secret private personal bot csrf"
)

// holdsMember reports whether the string s, in a member that has no secret's
// name itself, is the secret of the key further up.
func (p place) holdsMember(s string) bool {
	switch {
	case endsIn(p.name, descriptors), isDescription(s), dataHeader(s) != "", p.owner.isCurrency(s):
		return false
	case endsIn(p.name, carriers):
		return true
	case endsIn(p.name, "id ids uid"):
		opens := strings.EqualFold(p.name, "id") && !isUUID(s) || hasWord(p.name, "session secret")
		return opens && isGenerated(s)
	case endsIn(p.name, attributes), refersToSecret(cutLastWord(p.name)):
		return isGenerated(s) && !isUUID(s)
	case endsIn(p.name, "key"): // which may name an entry or a file: "password", "tls.crt"
		return !isWords(s) || !mentionsSecret(s) && !strings.Contains(s, ".") && !listed(attributes, s)
	case p.owner.holdsMany() && (p.name != "user" || p.owner.strength == firm):
		return true
	}
	return looksSecret(s) || endsIn(p.name, "code") && len(s) >= shortestCode && all(s, isDigit)
}

// shortestCode is the length of the shortest secret that is known by its looks.
const shortestCode = 6

// holdsMany reports whether the members of k may each be a secret, under any name.
func (k key) holdsMany() bool {
	return k.strength == firm || endsIn(k.name, "secrets credentials cookies tokens keys")
}

// looksSecret reports whether s is random, or mixes letters with digits or signs
// as a password does.
func looksSecret(s string) bool {
	if s = s[schemeLength(s):]; isGenerated(s) || isGibberish(s) {
		return true
	}
	if len(s) < shortestCode || count(s, isLetter) == 0 || !all(s, inField) {
		return false
	}
	return all(s, isAlnum) && count(s, isDigit) > 0 || strings.ContainsAny(s, "!#$%^&")
}

func isUUID(s string) bool {
	return len(s) == 36 && strings.Count(s, "-") == 4 && count(s, isHex) == 32
}

// isOrdinaryWord reports whether s, directly under a vague name, is a piece of
// text, a currency or a way to sign in.
func (p place) isOrdinaryWord(s string) bool {
	const longestWord = 10
	if endsIn(p.name, "auth") {
		return listed(methods, s)
	}
	if !p.isPlainToken() {
		return false
	}
	if p.isText {
		return !isGenerated(s)
	}
	s = strings.TrimSpace(s)
	isName := isUpper(at(s, 0)) && all(s, isLetter) && (all(s, isUpper) || all(s[1:], isLower))
	return len(s) <= longestWord && (isName || count(s, isAlnum) == 0)
}

// isPlainToken reports whether the name may be that of a token of a text or a currency.
func (k key) isPlainToken() bool {
	return endsIn(k.name, "token") && !isEnvName(k.name) && !hasWord(k.name, grants)
}

// holdsNumber reports whether the number s is a secret because of its place.
func (p place) holdsNumber(s string) bool {
	isCode := len(s) >= shortestCode && all(s, isDigit)
	switch {
	case !p.secret:
		return false
	case p.strength == firm:
		return true
	case p.strength == vague:
		return isCode && (!p.isText || !p.isPlainToken())
	case endsIn(p.name, descriptors), endsIn(p.name, attributes):
		return false
	}
	return endsIn(p.name, carriers) || isCode && (p.owner.holdsMany() || endsIn(p.name, "code"))
}
