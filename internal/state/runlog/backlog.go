package runlog

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/hooks/hooks/internal/rawjson"
	"github.com/hooks/hooks/internal/state/safefile"
)

// The file is one array, newest first, so every save writes all of it. A process
// that lives for one event cannot afford that. It appends
// its records to a backlog, a line each, which readers take in and the next whole
// save empties.

const (
	backlogSuffix = ".new"
	// The backlog may reach that size or, if it is more, this share of the file. So on
	// average a record costs the same however large the file is.
	backlogSize  = 128 << 10
	backlogShare = 8
)

// backlogHasRoom reports whether to append to the backlog instead of saving the file.
func backlogHasRoom(path string) bool {
	file, err := os.Stat(path)
	if err != nil || file.Mode()&0o222 == 0 {
		return false
	}
	backlog, err := os.Lstat(path + backlogSuffix)
	return errors.Is(err, fs.ErrNotExist) ||
		err == nil && backlog.Mode().IsRegular() && backlog.Size() < max(backlogSize, file.Size()/backlogShare)
}

// postpone appends fresh, which is newest first, to the backlog.
func (l *Log[T]) postpone(fresh []T) error {
	var lines []byte
	for _, record := range slices.Backward(fresh) {
		raw, err := rawjson.Marshal(record)
		if err != nil {
			return err
		}
		lines = append(append(lines, '\n'), raw...) // the break comes first, to end a torn line
	}
	unlock, err := safefile.LockLog(context.Background(), l.config.Path, lockPatience)
	if err != nil {
		return err
	}
	defer unlock()
	return safefile.AppendLike(l.config.Path+backlogSuffix, lines, l.config.Path)
}

// loadBacklog returns the backlog's whole records, newest first.
func loadBacklog(path string) ([]saved, error) {
	data, err := safefile.Read(path+backlogSuffix, maxFileSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var records []saved
	for raw := range strings.SplitSeq(string(data), "\n") {
		if rawjson.Valid(raw) == nil && rawjson.IsObject(raw) {
			records = append(records, readRecord(raw))
		}
	}
	slices.Reverse(records)
	slices.SortStableFunc(records, func(a, b saved) int { return b.at.Compare(a.at) })
	return records, err
}
