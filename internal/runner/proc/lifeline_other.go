//go:build unix && !linux

package proc

import "os"

// A lifeline can do nothing here: a process learns of its host's death only by
// the end of its stdin.
type lifeline struct{}

func newLifeline(stdio []*os.File) (lifeline, []*os.File) { return lifeline{}, stdio }

func (lifeline) tie(group) {}
func (lifeline) cut(group) {}
