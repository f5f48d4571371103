package git

import (
	"bufio"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

// A Blob is a file as git has it.
type Blob struct {
	Mode string // in octal, as git writes it
	ID   string
}

const (
	modeAbsent     = "000000"
	modeFile       = "100644"
	modeExecutable = "100755"
	modeLink       = "120000"
	modeSubmodule  = "160000"
)

func (b Blob) isFile() bool { return b.Mode == modeFile || b.Mode == modeExecutable }

// Perm returns the permissions that git gives the file.
func (b Blob) Perm() fs.FileMode {
	if b.Mode == modeExecutable {
		return 0o755
	}
	return 0o644
}

// maxNamed bounds the bytes of the paths that are given to git, for the sake of Windows.
const maxNamed = 8 << 10

// Committed returns the files of the last commit that are at or below the paths, and
// perhaps others.
func (d Dir) Committed(ctx context.Context, paths []string) (map[string]Blob, error) {
	args := []string{"--literal-pathspecs", "ls-tree", "-r", "-z", "HEAD", "--"}
	if len(strings.Join(paths, " ")) > maxNamed {
		paths = []string{commonDir(paths)}
	}
	listed, err := d.list(ctx, append(args, paths...)...)
	blobs := make(map[string]Blob, len(listed))
	for _, record := range listed {
		about, name, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(about); len(fields) == 3 { // mode, type and id
			blobs[name] = Blob{Mode: fields[0], ID: fields[2]}
		}
	}
	return blobs, err
}

func commonDir(paths []string) string {
	dir := path.Dir(paths[0])
	for _, p := range paths {
		for dir != "." && !strings.HasPrefix(p, dir+"/") {
			dir = path.Dir(dir)
		}
	}
	return dir
}

// Holds reports whether the file or link at name is just what the blob says. The
// info is that of [os.Lstat].
func (d Dir) Holds(b Blob, name string, info fs.FileInfo) bool {
	file := filepath.Join(string(d), name)
	switch {
	case b.ID == "":
		return false
	case b.Mode == modeLink:
		target, err := os.Readlink(file)
		return err == nil && isBlob(b.ID, strings.NewReader(filepath.ToSlash(target)), int64(len(target)))
	case !info.Mode().IsRegular():
		return false
	case runtime.GOOS != "windows" && (b.Mode == modeExecutable) != (info.Mode()&0o100 != 0):
		return false
	}
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer f.Close()
	return isBlob(b.ID, f, info.Size())
}

// NewHash returns the hash that gives an id like this one to a blob of that size.
func NewHash(id string, size int64) hash.Hash {
	h := sha1.New()
	if len(id) == hex.EncodedLen(sha256.Size) {
		h = sha256.New()
	}
	h.Write([]byte("blob " + strconv.FormatInt(size, 10) + "\x00"))
	return h
}

func isBlob(id string, content io.Reader, size int64) bool {
	h := NewHash(id, size)
	_, err := io.Copy(h, io.LimitReader(content, size+1)) // the limit also sizes the buffer
	return err == nil && hex.EncodeToString(h.Sum(nil)) == id
}

// ReadBlobs calls read with each of the blobs in turn. The content is nil for one that
// git no longer has. What is left of it unread is passed over.
func (d Dir) ReadBlobs(ctx context.Context, ids []string, read func(i int, content io.Reader)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd := d.command(ctx, "cat-file", "--batch")
	cmd.Stdin = strings.NewReader(strings.Join(ids, "\n") + "\n")
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer func() {
		cancel()
		_ = cmd.Wait() // all that it had to say is read, or has given an error
	}()

	out := bufio.NewReader(stdout)
	for i := range ids {
		header, err := out.ReadString('\n')
		if err != nil {
			return fmt.Errorf("git cannot read the repository in %s: %w", d, err)
		}
		fields := strings.Fields(header) // id, type and size
		if len(fields) != 3 {
			read(i, nil)
			continue
		}
		size, err := strconv.Atoi(fields[2])
		if err != nil {
			return err
		}
		content := &io.LimitedReader{R: out, N: int64(size)}
		read(i, content)
		if _, err := out.Discard(int(content.N) + len("\n")); err != nil {
			return err
		}
	}
	return nil
}
