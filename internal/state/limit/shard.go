package limit

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hooks/hooks/internal/state/store"
)

const (
	version = 1

	// Counts are spread over 256 keys, each of which is rid of what has expired
	// whenever it is written. So nobody has to sweep, and the whole is bounded.
	shardDir = "counts/"
	maxShard = 256 << 10
	// Sums have keys of their own, since a program that knows only counts would drop them.
	sumDir = "sums/"
)

// A shard is the value of one key in the store.
type shard struct {
	Version int               `json:"version"`
	Counts  map[string]*count `json:"counts"`
}

type count struct {
	Calls   int       `json:"calls,omitempty"` // in a session
	Times   []int64   `json:"times,omitempty"` // in a window, as Unix milliseconds
	Last    string    `json:"last,omitempty"`  // the digest of a row's calls
	Expires time.Time `json:"expires"`

	Amounts []amount `json:"amounts,omitempty"` // of a sum
	Session string   `json:"session,omitempty"` // whose sum it is, masked
}

// remove takes out the call that was counted at that time.
func (c *count) remove(at time.Time) {
	c.Calls = max(c.Calls-1, 0)
	if i := slices.Index(c.Times, at.UnixMilli()); i >= 0 {
		c.Times = slices.Delete(c.Times, i, i+1)
	}
}

func readShard(ctx context.Context, s store.Store, key string) (*shard, error) {
	ctx, cancel := store.WithPatience(ctx)
	defer cancel()
	data, err := store.Read(ctx, s, key)
	if err != nil {
		return nil, err
	}
	return parseShard(key, data)
}

// parseShard takes nil for a key that is absent.
func parseShard(key string, data []byte) (*shard, error) {
	if data == nil {
		return &shard{Version: version, Counts: map[string]*count{}}, nil
	}
	var s shard
	err := json.Unmarshal(data, &s)
	if s.Version > version {
		return nil, fmt.Errorf("%s has version %d, and this program reads version %d: upgrade it",
			key, s.Version, version)
	}
	if err != nil || !s.isSound() {
		return nil, fmt.Errorf("%s is damaged: a person must restore it, or delete it to start its counts again", key)
	}
	return &s, nil
}

func (s *shard) isSound() bool {
	for _, c := range s.Counts {
		if c == nil || c.Calls < 0 || c.Expires.IsZero() || slices.ContainsFunc(c.Amounts, amount.isDamaged) {
			return false
		}
	}
	return s.Version == version && s.Counts != nil
}

func (s *shard) dropExpired(now time.Time) {
	maps.DeleteFunc(s.Counts, func(_ string, c *count) bool { return !now.Before(c.Expires) })
}

func (s *shard) encode() ([]byte, error) { return json.Marshal(s) }

// Check returns an error for each key of counts or sums that cannot be read.
func Check(ctx context.Context, s store.Store) []error {
	_, ofCounts := readShards(ctx, s, shardDir)
	_, ofSums := readShards(ctx, s, sumDir)
	return slices.CompactFunc(append(ofCounts, ofSums...), func(a, b error) bool { return a.Error() == b.Error() })
}

func readShards(ctx context.Context, s store.Store, dir string) (shards []*shard, problems []error) {
	keys, err := store.List(ctx, s, dir)
	if err != nil {
		return nil, []error{err}
	}
	for _, key := range keys {
		if shard, err := readShard(ctx, s, key); err != nil {
			problems = append(problems, err)
		} else {
			shards = append(shards, shard)
		}
	}
	return shards, problems
}
