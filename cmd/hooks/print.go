package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/rivo/uniseg"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/text"
)

// A printer writes reports. All text goes through it, so that no control
// character in a hook's output reaches the terminal.
type printer struct{ json, colour bool }

func newPrinter(json bool) *printer {
	info, err := os.Stdout.Stat()
	terminal := err == nil && info.Mode()&fs.ModeCharDevice != 0
	return &printer{json: json, colour: terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// report prints v under --json, and else calls forPeople.
func (p *printer) report(v any, forPeople func()) error {
	if !p.json {
		forPeople()
		return nil
	}
	return p.encode(v, "  ")
}

func (p *printer) encode(v any, indent string) error {
	var raw, safe strings.Builder
	enc := json.NewEncoder(&raw)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", indent)
	if err := enc.Encode(v); err != nil {
		return err
	}
	// JSON allows the controls above ASCII as they are, and terminals obey them.
	for _, r := range raw.String() {
		if r == '\n' || unicode.IsGraphic(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	_, err := fmt.Print(safe.String())
	return err
}

func (p *printer) line(format string, args ...any) {
	fmt.Println(text.Printable(fmt.Sprintf(format, args...)))
}

// table prints rows in aligned columns.
func (p *printer) table(rows ...[]string) {
	var widths []int
	for _, row := range rows {
		for i := range row {
			row[i] = text.Printable(row[i])
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], uniseg.StringWidth(row[i]))
		}
	}
	for _, row := range rows {
		var b strings.Builder
		for i, cell := range row {
			b.WriteString(p.paint(cell) + strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell)+2))
		}
		fmt.Println(strings.TrimRight(b.String(), " "))
	}
}

// paint colours the words that state a result.
func (p *printer) paint(cell string) string {
	code := ""
	switch cell {
	case "ok", "on", "pass", "allow":
		code = "32"
	case "ask", "error", "note":
		code = "33"
	case "blocked", "deny", "none", "broken", "problem", "FAIL":
		code = "31"
	}
	if code == "" || !p.colour {
		return cell
	}
	return "\x1b[" + code + "m" + cell + "\x1b[0m"
}

func took(d time.Duration) string { return fmt.Sprintf("%.1fms", d.Seconds()*1000) }

// remark returns what a result has to say, on one line.
func remark(res hooks.Result) string {
	said := res.Detail
	if said == "" {
		said = text.Head(strings.TrimSpace(res.Output), 120)
	}
	if res.Process != nil && res.Process.LogPath != "" {
		said = fmt.Sprintf("pid %d, log %s", res.Process.PID, res.Process.LogPath)
	}
	if res.Recheck {
		said = strings.TrimSpace("(recheck) " + said)
	}
	if res.Shadow {
		said = strings.TrimSpace("(shadow) " + said)
	}
	return said
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// orEmpty keeps an empty list from being reported as null.
func orEmpty[T any](list []T) []T { return append([]T{}, list...) }
