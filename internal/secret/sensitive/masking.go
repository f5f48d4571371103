package sensitive

import (
	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/secret/redact"
)

// Masking returns a Redactor for text that is stored or shown. It masks what r
// does, and the classes of the level [High]: cards and national ids. A JSON
// number that is one becomes 0. The redactor may be nil.
func Masking(r *redact.Redactor) *redact.Redactor { return r.Finding(findHigh) }

func findHigh(w *redact.Watch, text, key string) (found [][2]int) {
	scan(w, rawjson.Leaf{Text: text, Under: key}, []Level{High}, func(_, start, end int) {
		found = append(found, [2]int{start, end})
	})
	return found
}
