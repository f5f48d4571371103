package effect

import "slices"

const (
	// decoders holds functions and encodings that turn text which nobody can read into other text.
	decoders = "b64decode urlsafe_b64decode standard_b64decode b32decode b16decode b85decode a85decode decodebytes " +
		"unhexlify a2b_base64 a2b_hex fromhex decompress atob fromCharCode inflateSync gunzipSync " +
		"decode64 strict_decode64 urlsafe_decode64 decode_base64 base64_decode gzinflate gzuncompress gzdecode " +
		"str_rot13 hex2bin unpack unpack1 pack"
	encodings = "base64 base64url hex rot13 rot_13 rot-13"

	// evaluators holds functions that run text, and launchers those that are only known to by their module.
	evaluators = "eval exec Function instance_eval system popen execSync shell_exec passthru " +
		"runInThisContext runInNewContext"
	launchers = "run call check_call check_output Popen exec"
)

// runsDecoded reports whether the code runs text that it decodes, at once or by way of variables.
func (s *snippet) runsDecoded() bool {
	if !decodes(s.tokens) {
		return false
	}
	decoded := map[string]bool{}
	holdsDecoded := func(t token) bool { return !t.isString && decoded[t.text] }
	isDecoded := func(from int) bool {
		tokens := s.expression(from)
		return decodes(tokens) || slices.ContainsFunc(tokens, holdsDecoded)
	}
	for i, t := range s.tokens {
		switch {
		case !t.isName():
		case s.at(i+1).is("=") && !s.at(i+2).is("="):
			decoded[t.text] = isDecoded(i + 2)
		case s.evaluates(i) && s.at(i+1).is("(") && isDecoded(i+2):
			return true
		case s.evaluates(i) && s.at(i+1).isName() && isDecoded(i+1):
			return true
		}
	}
	return false
}

// decodes reports whether the tokens name a decoder, or an encoding as in Buffer.from(x, "hex").
func decodes(tokens []token) bool {
	for i, t := range tokens {
		if t.isString && i > 0 && tokens[i-1].is(",") && listed(t.text, encodings) ||
			t.isName() && listed(t.text, decoders) {
			return true
		}
	}
	return false
}

// evaluates reports whether the name at token i runs its argument. A regexp has a method exec too.
func (s *snippet) evaluates(i int) bool {
	name := s.tokens[i].text
	if s.at(i-1).is(".") && listed(name, launchers) {
		return listed(s.at(i-2).text, "subprocess child_process cp") || s.at(i-5).is("require")
	}
	return listed(name, evaluators)
}

// expression returns the tokens from i to the end of an argument or a statement.
func (s *snippet) expression(i int) []token {
	tokens := s.tokens[min(i, len(s.tokens)):min(i+maxArgumentTokens, len(s.tokens))]
	depth := 0
	for n, t := range tokens {
		switch {
		case t.is("(") || t.is("[") || t.is("{"):
			depth++
		case t.is(")") || t.is("]") || t.is("}"):
			depth--
		}
		if depth < 0 || depth == 0 && (t.is(";") || t.is("\n") || t.is(",")) {
			return tokens[:n]
		}
	}
	return tokens
}
