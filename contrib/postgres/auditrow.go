package postgres

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hooks/hooks"
)

// An auditIndex holds what a line is found by, as the columns of hooks_audit have it.
type auditIndex struct {
	time              int64
	class             string
	sessionID, callID string
	handedOver        bool

	group      int64
	name, tool string // the second in lower case
	hooks      string // with a line break between them
}

func indexOf(e *hooks.AuditEntry) auditIndex {
	x := auditIndex{
		time:       nanos(e.Time),
		class:      keyOf(string(e.Type)),
		sessionID:  keyOf(e.SessionID),
		callID:     keyOf(e.CallID),
		handedOver: e.HandedOver,
		name:       keyOf(e.Tool),
		tool:       toolKey(e.Tool),
	}
	if e.Type == hooks.AuditCall {
		x.class = e.Verdict.String()
	}
	ids := []string{keyOf(e.HookID)}
	for _, step := range e.Hooks {
		ids = append(ids, keyOf(step.HookID))
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return id == "" })
	slices.Sort(ids)
	x.hooks = strings.Join(slices.Compact(ids), "\n")
	sum := sha256.Sum256([]byte(x.name + "\n" + x.hooks))
	x.group = int64(binary.BigEndian.Uint64(sum[:]) >> 1)
	return x
}

// endOfTime is in the year 2189, at the start of a day. Every line is before it.
const endOfTime = int64(80_000 * 24 * time.Hour)

// nanos returns the time since 1970, from 0 to just before endOfTime.
func nanos(t time.Time) int64 { return min(max(0, int64(t.Sub(time.Unix(0, 0)))), endOfTime-1) }

// maxKeyHead lets two keys and a tenant's name fit in an index entry.
const maxKeyHead = 400

// keyOf returns a text for a column that is equal for equal ids, whatever they hold and
// however long they are. An ordinary id is its own key.
func keyOf(id string) string {
	id = string([]rune(id)) // as JSON has it
	head := keyHead(id)
	if head == id {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return head + hex.EncodeToString(sum[:16])
}

// keyHead returns how the key starts of every id that starts with prefix.
func keyHead(prefix string) string {
	var head []byte
	for _, r := range prefix {
		if r == 0 || r == '\n' || r == utf8.MaxRune {
			r = utf8.RuneError
		}
		if len(head) >= maxKeyHead {
			break
		}
		head = utf8.AppendRune(head, r)
	}
	return string(head)
}

// mayBeAltered returns SQL that holds for every key which is not the id itself.
func mayBeAltered(key string) string {
	return fmt.Sprintf("(octet_length(%[1]s) >= %[2]d OR strpos(%[1]s, '\uFFFD') > 0)", key, maxKeyHead)
}

func toolKey(name string) string { return keyOf(strings.ToLower(strings.ToUpper(name))) }

func hashOf(line string) string {
	sum := sha256.Sum256([]byte(line + "\n"))
	return hex.EncodeToString(sum[:])
}
