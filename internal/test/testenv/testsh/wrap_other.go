//go:build !windows

package testsh

// Wrap returns m.
func Wrap(m M) M { return m }
