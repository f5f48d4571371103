package store_test

import (
	"context"
	"io/fs"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/hookstest"
	"github.com/hooks/hooks/internal/state/store"
)

func TestFiles(t *testing.T) {
	hookstest.CheckStore(t, func(t *testing.T) (a, b hooks.Store) {
		path := filepath.Join(t.TempDir(), "policy.json")
		return hooks.FileStore(path), hooks.FileStore(path)
	})
}

func TestMemory(t *testing.T) {
	hookstest.CheckStore(t, func(*testing.T) (a, b hooks.Store) {
		m := &store.Memory{}
		return m, m
	})
}

func TestAKeyCannotLeaveTheDirectory(t *testing.T) {
	s := store.NewFiles(filepath.Join(t.TempDir(), "hooks.json"))
	for _, key := range []string{"", "a", "../a", "a/../../b", "a/b/c", `a/..\b`, "/a"} {
		_, err := s.Swap(t.Context(), key, nil, []byte("x"))
		assert.ErrorIs(t, err, fs.ErrInvalid, key)
	}
}

func TestUpdateLosesNothing(t *testing.T) {
	for _, s := range []store.Store{&store.Memory{}, store.NewFiles(filepath.Join(t.TempDir(), "hooks.json"))} {
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() {
				for range 10 {
					assert.NoError(t, store.Update(context.Background(), s, "counts/a", func(old []byte) ([]byte, error) {
						n, _ := strconv.Atoi(string(old))
						return []byte(strconv.Itoa(n + 1)), nil
					}))
				}
			})
		}
		wg.Wait()
		got, err := s.Get(t.Context(), "counts/a")
		require.NoError(t, err)
		assert.Equal(t, "80", string(got))
	}
}
