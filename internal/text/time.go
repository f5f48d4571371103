package text

import (
	"fmt"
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

// ParseDuration reads a positive duration as package time does, or in days.
func ParseDuration(s string) (time.Duration, error) {
	spelled, unit := strings.ToLower(strings.ReplaceAll(s, " ", "")), time.Duration(1)
	if days, ok := strings.CutSuffix(spelled, "d"); ok && strings.Trim(days, "0123456789.") == "" {
		spelled, unit = days+"h", 24
	}
	d, err := time.ParseDuration(spelled)
	if err != nil || d <= 0 || d > 10*365*24*time.Hour/unit {
		return 0, fmt.Errorf(`%q is not a duration such as "90s", "1h" or "7d", of at most ten years`, s)
	}
	return d * unit, nil
}

// FormatDuration writes d as package time does, less the zeros at its end.
func FormatDuration(d time.Duration) string {
	s := d.String()
	for _, zero := range []string{"m0s", "h0m"} {
		if strings.HasSuffix(s, zero) {
			s = s[:len(s)-2]
		}
	}
	return s
}
