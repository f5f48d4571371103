package dotenv

import (
	"sync"
	"time"
)

// walkLife is how long a repository that is made above a directory may go unnoticed.
const walkLife = 2 * time.Second

// Walks remembers for a while where a walk up from a directory to its checkout has led, as
// that takes a system call for each step. The zero value is ready, and safe for concurrent use.
type Walks struct {
	mu    sync.Mutex
	ends  map[string]string
	since time.Time
}

// From returns what walk does for dir, or did a moment ago.
func (w *Walks) From(dir string, walk func(dir string) string) string {
	w.mu.Lock()
	if w.ends == nil || time.Since(w.since) > walkLife {
		w.ends = map[string]string{}
		w.since = time.Now()
	}
	ends := w.ends
	end, ok := ends[dir]
	w.mu.Unlock()
	if ok {
		return end
	}

	end = walk(dir)
	w.mu.Lock()
	defer w.mu.Unlock()
	ends[dir] = end
	return end
}

// Forget has each walk made anew.
func (w *Walks) Forget() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ends = nil
}
