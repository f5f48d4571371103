package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// An indexEntry is a file as it is staged. Its Blob is zero if it has a conflict.
type indexEntry struct {
	Blob
	// stamp is that of the file when git last found it as staged. It is zero if that was
	// so soon after a write that a later one may have left the same times.
	stamp  stamp
	sparse bool // a sparse checkout leaves it out
}

// A stamp is what tells git that it need not read a file again. Its times are in nanoseconds.
type stamp struct {
	changed, modified int64
	size              uint32 // git keeps no more of it
}

// isFresh reports whether nothing has touched the file since git found it as staged.
func (e indexEntry) isFresh(file string) bool {
	return e.stamp != stamp{} && hasStamp(file, e.stamp)
}

var errConflict = errors.New("a file has a conflict")

// index returns the staged files. It fails if a pathspec names nothing, or a file has a conflict.
func (c Discard) index(ctx context.Context) (map[string]indexEntry, error) {
	written := c.Dir.indexTime(ctx)
	listed, err := c.files(ctx, "--stage", "--debug", "--error-unmatch")
	entries := make(map[string]indexEntry, len(listed))
	var name string
	for _, record := range listed {
		// The notes on a file follow its NUL, so they start the next record.
		for strings.HasPrefix(record, " ") {
			var note string
			note, record, _ = strings.Cut(record, "\n")
			entries[name] = entries[name].with(note)
		}
		if e := entries[name]; e.stamp != (stamp{}) && e.stamp.modified >= written.UnixNano() {
			entries[name] = indexEntry{Blob: e.Blob, sparse: e.sparse}
		}
		if record == "" {
			continue
		}
		var about string
		about, name, _ = strings.Cut(record, "\t")
		entries[name] = indexEntry{}
		if fields := strings.Fields(about); len(fields) == 3 && fields[2] == "0" { // mode, id and stage
			entries[name] = indexEntry{Blob: Blob{Mode: fields[0], ID: fields[1]}}
		} else {
			err = errConflict
		}
	}
	return entries, err
}

// with adds a line of git ls-files --debug. Git does not promise their form. One that is
// not understood leaves a stamp that no file has, and the file is then read.
func (e indexEntry) with(note string) indexEntry {
	const skipWorktree = 1 << 30
	key, value, _ := strings.Cut(strings.TrimSpace(note), ": ")
	switch key {
	case "ctime":
		e.stamp.changed = parseTime(value)
	case "mtime":
		e.stamp.modified = parseTime(value)
	case "size":
		sizeText, flagsText, _ := strings.Cut(value, "\tflags: ")
		size, _ := strconv.ParseUint(sizeText, 10, 32)
		flags, _ := strconv.ParseUint(flagsText, 16, 32)
		e.stamp.size = uint32(size)
		e.sparse = flags&skipWorktree != 0
	}
	return e
}

// parseTime reads "seconds:nanoseconds".
func parseTime(text string) int64 {
	secText, nsecText, _ := strings.Cut(text, ":")
	sec, _ := strconv.ParseInt(secText, 10, 64)
	nsec, _ := strconv.ParseInt(nsecText, 10, 64)
	return time.Unix(sec, nsec).UnixNano()
}

// indexTime returns when the index was written, or the epoch.
func (d Dir) indexTime(ctx context.Context) time.Time {
	out, _ := d.output(ctx, "", "rev-parse", "--git-path", "index")
	file := strings.TrimSuffix(out, "\n")
	if !filepath.IsAbs(file) {
		file = string(d) + string(filepath.Separator) + file // its dots must follow any link in d
	}
	info, err := os.Stat(file)
	if err != nil || info.IsDir() {
		return time.Unix(0, 0)
	}
	return info.ModTime()
}

// stagedOver returns what the last commit has of the files that are staged in another
// version. The blob is zero for one that it lacks, and for all if git cannot tell.
func (c Discard) stagedOver(ctx context.Context, index map[string]indexEntry) (map[string]Blob, error) {
	args := []string{"diff-index", "--cached", "-z", "--no-renames", "--ignore-submodules=none", "HEAD", "--"}
	listed, err := c.Dir.list(ctx, append(args, c.Pathspecs...)...)
	blobs := map[string]Blob{}
	if err != nil {
		for name := range index {
			blobs[name] = Blob{}
		}
		return blobs, err
	}
	for i := 0; i+1 < len(listed); i += 2 {
		fields := strings.Fields(strings.TrimPrefix(listed[i], ":")) // two modes, two ids and a status
		name := listed[i+1]
		blobs[name] = Blob{}
		if len(fields) == 5 && fields[0] != modeAbsent {
			blobs[name] = Blob{Mode: fields[0], ID: fields[2]}
		}
	}
	return blobs, nil
}
