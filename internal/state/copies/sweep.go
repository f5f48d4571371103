package copies

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"time"
)

// sweepEvery is how long a copy may outlast its age, while others are being made.
const sweepEvery = time.Hour

// A usage spares a call the reading of every record.
type usage struct {
	Bytes int64     `json:"bytes"`
	Swept time.Time `json:"swept"`
}

// usage returns the zero value if the file is lost, which makes a sweep due.
func (s Store) usage() (u usage) {
	data, err := os.ReadFile(s.path(usageFile))
	if err != nil || json.Unmarshal(data, &u) != nil {
		return usage{}
	}
	return u
}

func (s Store) setUsage(u usage) error {
	data, err := json.Marshal(u)
	if err != nil {
		return err
	}
	return s.write(usageFile, data)
}

func (s Store) addUsage(bytes int64) error {
	u := s.usage()
	u.Bytes += bytes
	return s.setUsage(u)
}

// sweepIfDue removes the records that are past their limits, and then the contents
// that no record needs. The caller holds the lock.
func (s Store) sweepIfDue(limits Limits) error {
	u := s.usage()
	full := u.Bytes > limits.TotalBytes
	if !full && s.Now().Sub(u.Swept).Abs() < min(sweepEvery, limits.Age) {
		return nil
	}
	needed, bytes, err := s.sweepRecords(full)
	if err != nil {
		return err // a record that cannot be read may need any content
	}
	contents, err := os.ReadDir(s.path(contentsDir))
	for _, content := range contents {
		if name := content.Name(); !needed[name] && len(name) == hex.EncodedLen(sha256.Size) {
			err = errors.Join(err, os.Remove(s.path(contentsDir, content.Name())))
		}
	}
	return errors.Join(err, s.setUsage(usage{Bytes: bytes, Swept: s.Now()}))
}

// sweepRecords returns the contents of the records that stay, and the size of it all. A
// store that is full is given a tenth of room, or each further call would sweep it.
func (s Store) sweepRecords(full bool) (needed map[string]bool, kept int64, err error) {
	files, err := s.recordFiles()
	needed = map[string]bool{}
	var newer int64 // the size of the records so far, whether or not they stay
	for i, file := range files {
		r, readErr := readRecord(file)
		if errors.Is(readErr, errDamaged) {
			err = errors.Join(err, os.Remove(file))
			continue
		} else if readErr != nil {
			err = errors.Join(err, unlessMissing(readErr))
			continue
		}
		if !s.Now().Before(r.Expires()) {
			err = errors.Join(err, os.Remove(file))
			continue
		}
		bytes := r.bytesBeyond(needed)
		if info, err := os.Stat(file); err == nil {
			bytes += info.Size()
		}
		room := r.Limits.TotalBytes
		if full {
			room -= room / 10
		}
		if newer += bytes; newer > room && i > 0 {
			err = errors.Join(err, os.Remove(file))
			continue
		}
		kept += bytes
		for _, e := range r.Entries {
			needed[e.SHA256] = true
		}
	}
	return needed, kept, err
}

// bytesBeyond returns the size of the record's contents, less those that are counted.
func (r *Record) bytesBeyond(counted map[string]bool) (bytes int64) {
	own := map[string]bool{}
	for _, e := range r.Entries {
		if e.SHA256 != "" && !counted[e.SHA256] && !own[e.SHA256] {
			own[e.SHA256] = true
			bytes += e.Size
		}
	}
	return bytes
}
