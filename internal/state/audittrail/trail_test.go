package audittrail

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func filled(t *testing.T, lines int, l Limits) *Trail {
	t.Helper()
	tr := &Trail{Dir: t.TempDir()}
	for n := range lines {
		require.NoError(t, tr.Append(t.Context(), fmt.Sprintf(`{"n":%d}`, n), l))
	}
	return tr
}

func content(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func verifyWith(t *testing.T, tr *Trail, content string) (Report, error) {
	t.Helper()
	require.NoError(t, os.WriteFile(tr.path(0), []byte(content), 0o600))
	return tr.Verify()
}

func TestEveryByteBeforeTheLastLineIsVouchedFor(t *testing.T) {
	t.Parallel()
	tr := filled(t, 4, Limits{})
	whole := content(t, tr.path(0))
	for i := range strings.LastIndex(whole, "\n{") {
		_, err := verifyWith(t, tr, whole[:i]+string(whole[i]^1)+whole[i+1:])
		require.ErrorContains(t, err, "does not follow", "byte %d", i)
	}
}

func TestALineThatIsRemovedAddedOrMovedBreaksTheChain(t *testing.T) {
	t.Parallel()
	tr := filled(t, 4, Limits{})
	l := slices.Collect(strings.Lines(content(t, tr.path(0))))
	for _, changed := range []string{l[0] + l[2] + l[3], l[0] + l[1] + l[1] + l[2], l[0] + l[2] + l[1] + l[3], l[0] + "{}\n" + l[1]} {
		_, err := verifyWith(t, tr, changed)
		require.ErrorContains(t, err, "does not follow")
	}
}

func TestADirectoryInTheTrailsPlaceIsAnError(t *testing.T) {
	t.Parallel()
	tr := &Trail{Dir: t.TempDir()}
	require.NoError(t, os.Mkdir(tr.path(0), 0o700))
	_, err := tr.Verify()
	require.ErrorContains(t, err, Name+" is a directory")
}

func TestALineThatNoKillCouldLeaveIsNotTorn(t *testing.T) {
	t.Parallel()
	tr := filled(t, 3, Limits{})
	whole := content(t, tr.path(0))
	for _, changed := range []string{strings.ReplaceAll(whole, "\n", "\r\n"), strings.ReplaceAll(whole, "{", " x{"), "\ufeff" + whole, whole + "{}\n"} {
		_, err := verifyWith(t, tr, changed)
		require.ErrorContains(t, err, "converts line ends or encodings", changed)
	}
	report, err := verifyWith(t, tr, whole+`{"n":`+"\x00\x00")
	require.NoError(t, err)
	assert.Contains(t, fmt.Sprint(report.Notes), "line 4 is torn")
}

func TestTheTrailGoesOnAfterATornLine(t *testing.T) {
	t.Parallel()
	tr := filled(t, 2, Limits{})
	whole := content(t, tr.path(0))
	for end := 1; end < len(whole); end++ {
		require.NoError(t, os.WriteFile(tr.path(0), []byte(whole[:end]), 0o600))
		require.NoError(t, tr.Append(t.Context(), `{"after":true}`, Limits{}))
		report, err := tr.Verify()
		require.NoError(t, err, "cut at %d", end)
		torn := whole[end] != '\n' && whole[end-1] != '\n'
		assert.Equal(t, torn, strings.Contains(fmt.Sprint(report.Notes), "torn"), "cut at %d", end)
	}
}

func TestTheChainRunsThroughRotation(t *testing.T) {
	t.Parallel()
	tr := filled(t, 21, Limits{RotateBytes: 100, Keep: 3})
	report, err := tr.Verify()
	require.NoError(t, err)
	assert.Equal(t, 7, report.Lines)
	assert.Contains(t, fmt.Sprint(report.Notes), "as rotation would leave it")
	require.NoError(t, tr.Append(t.Context(), `{"n":21}`, Limits{}))
	assert.Contains(t, content(t, tr.path(0)), report.Head)

	require.NoError(t, os.Remove(tr.path(9)))
	_, err = tr.Verify()
	require.ErrorContains(t, err, "does not follow")
}
