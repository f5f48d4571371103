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

	"github.com/hooks/hooks/internal/runlog"
)

type run struct {
	Started time.Time `json:"started_at"`
	Name    string
}

func open(t *testing.T, path string) *runlog.Log[run] {
	var l runlog.Log[run]
	l.Init(runlog.Config[run]{
		Path: path, Size: 3,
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

	var names []string
	for _, r := range open(t, path).All() {
		names = append(names, r.Name)
	}
	assert.Equal(t, []string{"AT 5", "AT 4", "old"}, names)
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Contains(t, string(data), "later_field")
}
