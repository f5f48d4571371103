package text

import (
	"strings"
	"time"
)

// ParseTime reads ISO 8601 as programs write it. With no zone, as Lattice has
// it, the time is local. Anything else is the zero time.
func ParseTime(s string) (t time.Time, isRFC3339 bool) {
	if t, err := time.Parse(time.RFC3339, s); err == nil {
		return t, true
	}
	s = strings.Replace(s, " ", "T", 1)
	for _, layout := range []string{"2006-01-02T15:04:05", time.RFC3339, "2006-01-02T15:04:05Z0700", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, s, time.Local); err == nil {
			return t, false
		}
	}
	return time.Time{}, false
}
