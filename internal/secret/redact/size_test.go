package redact

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks/internal/rawjson"
)

// unencodable fails the test that encodes it.
type unencodable struct{ t *testing.T }

func (u unencodable) MarshalJSON() ([]byte, error) {
	u.t.Error("the value was encoded before it was refused")
	return []byte("null"), nil
}

type selfEncoding struct{ text string }

func (s selfEncoding) MarshalJSON() ([]byte, error) { return []byte(`"` + s.text + `"`), nil }

func TestBoundedRefusesALargeValueOfAnyForm(t *testing.T) {
	t.Parallel()
	large := strings.Repeat(" ", rawjson.MaxSize+1)
	require.NoError(t, CheckSize(large[1:]))
	require.NoError(t, CheckSize(struct {
		Skipped string `json:"-"`
		hidden  string
	}{large, large}))
	for name, v := range map[string]any{
		"string":  large,
		"bytes":   []byte(large),
		"JSON":    json.RawMessage(large),
		"key":     map[string]int{large: 1},
		"member":  map[string]any{"a": large},
		"field":   &struct{ Body *string }{&large},
		"pieces":  slices.Repeat([]string{large[:megabyte]}, 17),
		"numbers": slices.Repeat([][]int64{slices.Repeat([]int64{1 << 62}, 1000)}, 1000),
	} {
		_, _, err := New().Bounded(t.Context(), []any{unencodable{t}, v})
		assert.ErrorIs(t, err, rawjson.ErrTooLarge, name)
	}
	_, _, err := New().Bounded(t.Context(), selfEncoding{large})
	assert.ErrorIs(t, err, rawjson.ErrTooLarge)
}

func TestWorkEndsWithItsContext(t *testing.T) {
	t.Parallel()
	late := errors.New("late")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(late)
	const secret = " password=hunter2hunter2"
	long, many := fill(cleanText, megabyte/8)+secret, slices.Repeat([]any{"some text"}, 20_000)
	assert.Len(t, scan(long, nil), 1)
	assert.Empty(t, scan(long, NewWatch(ctx)), "it read to the end")
	for _, v := range []any{long, []byte(long), many, []string{long}, struct{ Items []any }{many}} {
		masked, _, err := New().Bounded(ctx, v)
		assert.ErrorIs(t, err, late)
		assert.True(t, masked == nil)
	}

	masked, _, err := New().Bounded(ctx, secret)
	require.NoError(t, err, "a small value is masked all the same")
	assert.Equal(t, " password="+Mask, masked)
}

func TestATextWithTooManySecretsIsMaskedWhole(t *testing.T) {
	t.Parallel()
	r := New(regexp.MustCompile(`#`))
	assert.True(t, r.String(strings.Repeat("# ", maxSpans+1)) == Mask)
	assert.True(t, r.String(strings.Repeat("a://b:c@d ", maxSpans+9)) == Mask)
	assert.Equal(t, strings.Repeat(Mask+" ", 9), r.String(strings.Repeat("# ", 9)))
}
