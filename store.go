package hooks

import (
	"context"
	"time"

	"github.com/hooks/hooks/internal/state/store"
)

// A Store is where a registry keeps what processes share: its policy, under the
// key "hooks.json", and approvals, counts and sessions, under keys such as "asks/1f3c".
// Values are opaque bytes, of at most 16 MiB. [FileStore] is the default. One for
// PostgreSQL is in contrib/postgres, and hookstest.CheckStore tests any other.
//
// A Store must be safe for concurrent use, and each method atomic among all who
// share it. A change that has returned must last, and show in every later Get.
//
// Its keys are "hooks.json", and a directory and a name with a slash between them.
// Each of those two is 1 to 64 of the characters a to z, 0 to 9 and the hyphen. A
// prefix is a directory, its slash, and the start of a name. No other key or prefix
// is ever used, so a store may refuse them.
//
// It may also be a [PathStore], a [WatchStore], an [AskWatchStore], an [UpdateStore],
// an [AuditStore] or a [TenantStore].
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

// A PathStore is a [Store] whose policy is in a file.
type PathStore interface {
	Store

	// Path returns the absolute path of that file. The run log goes beside it.
	Path() string
}

// A WatchStore is a [Store] that reports changes of its policy. A registry on it,
// or under it as a layer, reloads by itself.
type WatchStore interface {
	Store

	// Watch calls changed soon after each change of the policy, until stop has
	// returned. A call too many does no harm.
	Watch(changed func()) (stop func())
}

// An AskWatchStore is a [Store] that reports changes of kept asks, so that a call
// which waits learns of its answer at once. On any other store a registry polls,
// once for all its calls.
type AskWatchStore interface {
	Store

	// WatchAsks calls changed soon after a key that starts with "asks/" is set or deleted,
	// by anybody, until stop has returned. If it may have missed some, it gives the key "".
	// Changed returns at once and does not use the store. A call too many does no harm.
	WatchAsks(changed func(key string)) (stop func())
}

// An UpdateStore is a [Store] that can lock a key. Processes that count calls or save a
// session at the same time then take turns. On any other store all but one try again.
type UpdateStore interface {
	Store

	// Update sets a key to what edit makes of its value, with no other change in between. Nil
	// stands for a key that is absent, in both places. Edit does not use the store, and may be
	// called more than once. If it fails, nothing is changed, and Update returns its error.
	Update(ctx context.Context, key string, edit func(old []byte) ([]byte, error)) error
}

// FileStore returns the store of the hooks.json at path, as [Open] uses it. The
// other keys are files in .hooks_state, beside it.
func FileStore(path string) Store { return store.NewFiles(path) }

// storePatience bounds a reading or a change of the policy.
const storePatience = 30 * time.Second
