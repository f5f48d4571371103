package text

import (
	"bytes"
	"encoding/binary"
	"errors"
	"unicode/utf16"
)

const markUTF8, markLittleEndian, markBigEndian = "\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"

// ErrNUL says why text with a NUL in it is refused.
var ErrNUL = errors.New("it holds NUL bytes, as UTF-16 with no byte-order mark does: write it as UTF-8")

// An Encoding is the way in which a file or a program's output holds its
// text. The zero value is UTF-8 with no byte-order mark.
type Encoding struct {
	mark  string
	order byteOrder // nil for UTF-8
}

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

// Decode returns b as UTF-8 with no byte-order mark, and how it was encoded.
// UTF-16 is known by its mark alone.
func Decode(b []byte) ([]byte, Encoding) {
	e := detect(b)
	b = b[len(e.mark):]
	if e.order == nil {
		return b, e
	}
	units := make([]uint16, len(b)/2)
	for i := range units {
		units[i] = e.order.Uint16(b[2*i:])
	}
	return []byte(string(utf16.Decode(units))), e
}

// HasNUL reports whether the text that b holds has a NUL in it.
func HasNUL(b []byte) bool {
	decoded, _ := Decode(b)
	return bytes.IndexByte(decoded, 0) >= 0
}

func detect(b []byte) Encoding {
	for _, e := range []Encoding{
		{markUTF8, nil},
		{markLittleEndian, binary.LittleEndian},
		{markBigEndian, binary.BigEndian},
	} {
		if bytes.HasPrefix(b, []byte(e.mark)) {
			return e
		}
	}
	return Encoding{}
}

// Encode is the inverse of [Decode].
func (e Encoding) Encode(b []byte) []byte {
	out := []byte(e.mark)
	if e.order == nil {
		return append(out, b...)
	}
	for _, unit := range utf16.Encode(bytes.Runes(b)) {
		out = e.order.AppendUint16(out, unit)
	}
	return out
}
