package redact

import (
	"slices"

	"github.com/hooks/hooks/internal/rawjson"
)

// A document is a JSON value whose leaves are being read in order. It knows
// what surrounds each.
type document struct {
	raw     string
	outer   place          // of the whole
	records map[int]record // read when the first is needed

	labels   []key  // of the value fields to come
	label    key    // of the last key
	previous string // the last leaf, if it was a value

	member place // of the values of the last key
	known  bool  // whether member has been worked out
	object int   // the offset of the object that member is in

	list    int            // the offset of the last list that was read as a command, or -1
	secrets map[int][]span // in the words of that list
}

func (d *document) readKey(name string) {
	d.previous = ""
	d.label = key{}
	d.known = false
	if len(d.labels) > 0 && isValueField(name) {
		d.label, d.labels = d.labels[0], d.labels[1:]
	}
}

// placeOf returns the place of the next value.
func (d *document) placeOf(leaf rawjson.Leaf) place {
	if !d.known || d.object != leaf.Object {
		d.member = d.memberOf(leaf)
		d.known = true
		d.object = leaf.Object
	}
	if leaf.Index == 0 {
		d.previous = ""
	}
	p := d.member
	if leaf.List >= 0 {
		inPair := leaf.Index == 1 && mentionsSecret(d.previous) && opensPair(d.raw, leaf.List)
		p = p.after(d.previous, leaf.Text, inPair)
	}
	d.previous = leaf.Text
	if leaf.Object >= 0 && needsRecord(p.key, leaf.Text) {
		if d.records == nil {
			d.records = recordsIn(d.raw)
		}
		p.record = d.records[leaf.Object]
	}
	return p
}

func (d *document) memberOf(leaf rawjson.Leaf) place {
	if leaf.Object < 0 {
		return d.outer
	}
	p := place{key: keyOf(leaf.Under), secret: d.outer.secret, owner: d.outer.owner}
	if leaf.Marker != "" {
		p.secret, p.owner = true, keyOf(leaf.Marker)
	}
	if isValueField(leaf.Under) {
		p = p.labelled(d.label)
	}
	return p
}

// secretsInWord returns the secrets that a value holds as a word of a command.
func (m *masker) secretsInWord(d *document, leaf rawjson.Leaf, p place) []span {
	if leaf.List > d.list && (isOption(leaf.Text) || leaf.Index == 0 && p.isCommand()) {
		words := slices.Collect(rawjson.Scalars(d.raw[leaf.List:]))
		d.list, d.secrets = leaf.List, m.secretsInWords(p.program, words)
	}
	if leaf.List != d.list {
		return nil
	}
	return d.secrets[leaf.Index]
}
