package hooks

import (
	"context"
	"time"

	"github.com/hooks/hooks/internal/store"
)

// A Store is where a registry keeps what processes share: its policy, under the
// key "hooks.json", and approvals and counts, under keys such as "asks/1f3c".
// Values are opaque bytes, of at most 16 MiB. [FileStore] is the default. One for
// PostgreSQL is in contrib/postgres, and hookstest.CheckStore tests any other.
//
// A Store must be safe for concurrent use, and each method atomic among all who
// share it. A change that has returned must last, and show in every later Get.
// It may have two more methods:
//
//	// Path returns the absolute path of the policy's file. The run log goes beside it.
//	Path() string
//
//	// Watch calls changed soon after each change of the policy, until stop has
//	// returned. A call too many does no harm. The registry then reloads by itself.
//	Watch(changed func()) (stop func())
type Store interface {
	// Get returns the value of a key, or an error that matches [fs.ErrNotExist].
	Get(ctx context.Context, key string) ([]byte, error)

	// Swap sets the value of a key if it is now old, and reports whether it did.
	// A nil old stands for a key that is absent, and an empty one does not.
	Swap(ctx context.Context, key string, old, value []byte) (bool, error)

	// List returns the keys that start with prefix, which has their slash.
	List(ctx context.Context, prefix string) ([]string, error)

	// Delete removes a key if its value is now old, and reports whether it did.
	Delete(ctx context.Context, key string, old []byte) (bool, error)
}

// FileStore returns the store of the hooks.json at path, as [Open] uses it. The
// other keys are files in .hooks_state, beside it.
func FileStore(path string) Store { return store.NewFiles(path) }

// storePatience bounds a reading or a change of the policy.
const storePatience = 30 * time.Second
