package text

import (
	"bytes"
	"encoding/binary"
	"unicode/utf16"
)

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
// UTF-16 is known by its mark, or by starting with two ASCII characters.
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

func detect(b []byte) Encoding {
	for _, e := range []Encoding{
		{"\xef\xbb\xbf", nil},
		{"\xff\xfe", binary.LittleEndian},
		{"\xfe\xff", binary.BigEndian},
	} {
		if bytes.HasPrefix(b, []byte(e.mark)) {
			return e
		}
	}
	switch {
	case len(b) < 4:
	case b[0] != 0 && b[1] == 0 && b[2] != 0 && b[3] == 0:
		return Encoding{order: binary.LittleEndian}
	case b[0] == 0 && b[1] != 0 && b[2] == 0 && b[3] != 0:
		return Encoding{order: binary.BigEndian}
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
