package text

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"
)

// signatures start the files of formats that are never text, though a part of
// one may read as text.
var signatures = []string{
	"\x89PNG", "\xff\xd8\xff", "GIF87a", "GIF89a", "%PDF-", "PK\x03\x04", "\x1f\x8b\x08", "\x7fELF", "OggS\x00",
}

// HasSignature reports whether b starts as an image, a PDF or an archive does.
func HasSignature(b []byte) bool {
	return slices.ContainsFunc(signatures, func(signature string) bool {
		return len(b) >= len(signature) && string(b[:len(signature)]) == signature
	})
}

// IsBinary reports whether b is no text in UTF-8, UTF-16 or an encoding that
// extends ASCII, such as Latin-1.
func IsBinary(b []byte) bool {
	decoded, _ := Decode(b)
	return HasSignature(b) || hasControls(decoded)
}

// hasControls reports whether b has more control characters than text does. One
// random byte in ten is one, and a single NUL may part the entries of a list.
func hasControls(b []byte) bool {
	controls := 0
	for _, c := range b {
		if c < ' ' && strings.IndexByte("\a\b\t\n\v\f\r\x1b", c) < 0 {
			controls++
		}
	}
	return controls*50 > len(b) && (!utf8.Valid(b) || bytes.Contains(b, []byte("\x00\x00\x00")))
}

// MissingMarks returns the byte-order marks that b would lack if it were UTF-16.
// It is for finding secrets, where each way to read b must be tried.
func MissingMarks(b []byte) []string {
	if bytes.IndexByte(b, 0) < 0 || detect(b).mark != "" || HasSignature(b) {
		return nil
	}
	return []string{markLittleEndian, markBigEndian}
}

// Edit applies edit to the text that b holds, and returns the result in the
// encoding of b. If b is binary or edit changes nothing, it returns b itself.
func Edit(b []byte, edit func(string) string) (edited []byte, changed bool) {
	decoded, e := Decode(b)
	if HasSignature(b) || hasControls(decoded) {
		return b, false
	}
	before := string(decoded)
	after := edit(before)
	if after == before {
		return b, false
	}
	edited = e.Encode([]byte(after))
	if e.order != nil && len(b)%2 == 1 { // half a character
		edited = append(edited, b[len(b)-1])
	}
	return edited, true
}

// DecodeBase64 decodes s in either alphabet, padded or not, and returns the
// encoding that it was in.
func DecodeBase64(s string) ([]byte, *base64.Encoding, error) {
	encoding := base64.StdEncoding
	if strings.Contains(s, "-") || strings.Contains(s, "_") {
		encoding = base64.URLEncoding
	}
	if length := len(s) - strings.Count(s, "\n") - strings.Count(s, "\r"); length%4 != 0 {
		encoding = encoding.WithPadding(base64.NoPadding)
	}
	b, err := encoding.DecodeString(s)
	return b, encoding, err
}
