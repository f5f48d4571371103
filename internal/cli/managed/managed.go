// Package managed finds the policy that a machine's administrator has set for
// the hooks command.
package managed

import (
	"errors"
	"io/fs"
	"os"

	"github.com/hooks/hooks"
)

// File is where the system keeps it. No flag or variable has a say in that; only
// tests set it.
var File = systemFile()

// Present reports whether there is such a policy. One that cannot be looked at,
// or is a link to nothing, counts, and so blocks the gates.
func Present() bool {
	_, err := os.Lstat(File)
	return !errors.Is(err, fs.ErrNotExist)
}

// Layer returns the option that puts the policy above a registry's, or nil.
func Layer() hooks.Option {
	if !Present() {
		return nil
	}
	return hooks.WithLayer("managed", hooks.FileStore(File))
}
