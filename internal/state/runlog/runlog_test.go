package runlog_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/state/runlog"
)

type run struct {
	Started time.Time `json:"started_at"`
	Name    string
}

func open(t *testing.T, path string) *runlog.Log[run] {
	return openWith(t, path, false)
}

func openWith(t *testing.T, path string, backlog bool) *runlog.Log[run] {
	var l runlog.Log[run]
	l.Init(runlog.Config[run]{
		Path: path, Backlog: backlog, Size: 3,
		Started: func(r run) time.Time { return r.Started },
		Redact:  func(r *run) { r.Name = strings.ToUpper(r.Name) },
		Warn:    func(message string, err error) { t.Error(message, err) },
	})
	return &l
}

func TestLogsThatShareAFileKeepTheNewestOfBoth(t *testing.T) {
	path := filepath.Join(t.TempDir(), "runs.json")
	require.NoError(t, os.WriteFile(path, []byte(`[{"started_at":"2020-01-01 00:00:03Z","Name":"old","later_field":1}]`), 0o600))
	logs := []*runlog.Log[run]{open(t, path), open(t, path)}
	for i, second := range []int{1, 2, 5, 4} {
		l := logs[i%2]
		l.Add(i%l.Stripes(), []run{{time.Date(2020, 1, 1, 0, 0, second, 0, time.UTC), fmt.Sprint("at ", second)}})
	}
	require.NoError(t, errors.Join(logs[0].Close(), logs[1].Close()))

	assert.Equal(t, []string{"AT 5", "AT 4", "old"}, names(t, path))
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Contains(t, string(data), "later_field")
}

func names(t *testing.T, path string) (all []string) {
	for _, r := range open(t, path).All() {
		all = append(all, r.Name)
	}
	return all
}

func TestAHurriedSaveLeavesTheFileAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "runs.json")
	first := `[{"started_at":"2020-01-01T00:00:02Z","Name":"old"}]`
	require.NoError(t, os.WriteFile(path, []byte(first), 0o600))
	save := func(backlog bool, second int, name string) {
		l := openWith(t, path, backlog)
		l.Add(0, []run{{time.Date(2020, 1, 1, 0, 0, second, 0, time.UTC), name}})
		require.NoError(t, l.Close())
	}
	read := func(path string) string {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(data)
	}
	const hurried = true

	save(hurried, 3, "a")
	require.NoError(t, os.WriteFile(path+".new", []byte(read(path+".new")+"\n"+`{"started_at":"2020-01-01T00:00:09Z","Na`), 0o600))
	save(hurried, 1, "b")
	assert.Equal(t, first, read(path))
	assert.Equal(t, []string{"A", "old", "B"}, names(t, path), "the torn line costs no other")

	backlog := read(path + ".new")
	save(!hurried, 4, "c")
	assert.NoFileExists(t, path+".new")
	assert.Equal(t, []string{"C", "A", "old"}, names(t, path))

	// As if the writer had been killed before it removed the backlog.
	require.NoError(t, os.WriteFile(path+".new", []byte(backlog), 0o600))
	assert.Equal(t, []string{"C", "A", "old"}, names(t, path))

	save(hurried, 5, strings.Repeat("d", 140_000))
	assert.FileExists(t, path+".new")
	save(hurried, 6, "e")
	assert.NoFileExists(t, path+".new", "a backlog past its size is moved over")
	assert.Equal(t, []string{"E", strings.Repeat("D", 140_000), "C"}, names(t, path))
}
