package copies

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// version is that of a [Record] as it is written.
const version = 1

// A Record says what one call has kept.
type Record struct {
	Version int       `json:"version"`
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Call
	Project Name `json:"project"` // absolute, with no link in it
	// Limits are those of the policy that kept it. Each record goes by its own, so
	// that no project can cut the copies of another short.
	Limits  Limits  `json:"limits"`
	Entries []Entry `json:"entries"` // each directory before what is in it
}

// A Call says whose copy it is.
type Call struct {
	CallID    string `json:"call_id,omitempty"`
	SessionID string `json:"session_id,omitempty"`
	Tool      string `json:"tool,omitempty"`
	Command   string `json:"command,omitempty"`
	Undoes    string `json:"undoes,omitempty"` // the id of the record whose restore kept this one
}

// An Entry is a file, a link or a directory.
type Entry struct {
	Path Name        `json:"path"` // from the project, with forward slashes
	Mode fs.FileMode `json:"mode"` // with its type
	Size int64       `json:"size,omitempty"`

	Link   Name   `json:"link,omitempty"`   // where a link leads
	SHA256 string `json:"sha256,omitempty"` // of a file that is in the store
	// Blob is git's id for a file or a link that is as it was committed, and is left to git.
	Blob string `json:"blob,omitempty"`
	// StagedAs is set for the version that git's index had of the file of that name.
	StagedAs Name `json:"staged_as,omitempty"`
}

// Copied reports whether the entry is a file or a link that only the store has.
func (e *Entry) Copied() bool { return !e.Mode.IsDir() && e.Blob == "" }

// HasCopy reports whether the record holds something that git could not bring back.
func (r *Record) HasCopy() bool {
	return slices.ContainsFunc(r.Entries, func(e Entry) bool { return e.Copied() })
}

// A Name is a path. It is written as in a URL, since JSON has no place for a name that is not UTF-8.
type Name string

// MarshalText implements [encoding.TextMarshaler].
func (n Name) MarshalText() ([]byte, error) {
	return []byte((&url.URL{Path: string(n)}).EscapedPath()), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (n *Name) UnmarshalText(text []byte) error {
	name, err := url.PathUnescape(string(text))
	*n = Name(name)
	return err
}

// file returns the record's name in the store. Those sort by time.
func (r *Record) file() string {
	return filepath.Join(callsDir, fmt.Sprintf("%020d-%s.json", r.Time.UnixNano(), r.ID))
}

// Expires returns the time at which the record goes at the latest.
func (r *Record) Expires() time.Time { return r.Time.Add(r.Limits.Age) }

var errDamaged = errors.New("the record is damaged")

// Records yields the records that have not expired, newest first. It passes over
// damaged ones, and ends with an error at one that a later release has written.
func (s Store) Records() iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		files, err := s.recordFiles()
		if err != nil {
			yield(nil, err)
		}
		for _, file := range files {
			switch r, err := readRecord(file); {
			case errors.Is(err, errDamaged) || errors.Is(err, fs.ErrNotExist):
			case err != nil:
				yield(nil, err)
				return
			case s.Now().Before(r.Expires()) && !yield(r, nil):
				return
			}
		}
	}
}

// recordFiles returns the paths of all records, newest first.
func (s Store) recordFiles() (files []string, err error) {
	if err := s.reachable(); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(s.path(callsDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range slices.Backward(entries) {
		if ours, _ := filepath.Match("[0-9]*-*.json", entry.Name()); ours {
			files = append(files, s.path(callsDir, entry.Name()))
		}
	}
	return files, err
}

func readRecord(file string) (*Record, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var r Record
	err = json.Unmarshal(data, &r)
	switch {
	case r.Version > version:
		return nil, fmt.Errorf("%s has version %d, and this program reads version %d: upgrade it",
			file, r.Version, version)
	case err != nil || r.Version != version:
		return nil, errDamaged
	}
	return &r, nil
}
