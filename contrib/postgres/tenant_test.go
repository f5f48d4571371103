package postgres_test

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/contrib/postgres"
	"github.com/hooks/hooks/contrib/postgres/internal/pgtest"
	"github.com/hooks/hooks/hookstest"
)

func TestStore(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string]func(*pgxpool.Config){
		"default":         func(*pgxpool.Config) {},
		"serializable":    serializable,
		"simple protocol": func(c *pgxpool.Config) { c.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeSimpleProtocol },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := pgtest.Database(t)
			a, b := openOn(t, newPool(t, url, edit)), openOn(t, newPool(t, url, edit))
			hookstest.CheckStore(t, func(t *testing.T) (_, _ hooks.Store) { return a.Tenant(t.Name()), b.Tenant(t.Name()) })
		})
	}
}

// awkward has texts that mean something to SQL, LIKE, arrays or a payload, and
// some that differ only a little.
var awkward = []string{
	"a", "A", "a ", " a", "a b", "a%", "a_", `a\`, "ab", "%", `a'; SELECT '`, `"{a,b}"`, "NULL", "$1", "a\nb",
	"\u00e9", "e\u0301", "a\U0010FFFFz", strings.Repeat("x", 511), strings.Repeat("x", 512),
}

func TestTenantsAreApart(t *testing.T) {
	t.Parallel()
	db := open(t, pgtest.Database(t))
	for _, name := range awkward {
		for _, key := range []string{"grants/same", "grants/of-" + name} {
			done, err := db.Tenant(name).Swap(t.Context(), key, nil, []byte("1"))
			require.NoError(t, err)
			require.True(t, done, "%q had %q already", name, key)
		}
	}
	for _, name := range awkward {
		s := db.Tenant(name)
		keys, err := s.List(t.Context(), "")
		require.NoError(t, err)
		assert.Equal(t, []string{"grants/of-" + name, "grants/same"}, keys)
		assert.Equal(t, "1", get(t, s, "grants/same"))

		put(t, s, "grants/same", "2")
		done, err := s.Delete(t.Context(), "grants/same", []byte("1")) // as the tenants to come have it
		require.NoError(t, err)
		assert.False(t, done)
	}
}

func TestListTakesItsPrefixLiterally(t *testing.T) {
	t.Parallel()
	s := open(t, pgtest.Database(t)).Tenant("acme")
	for _, key := range awkward {
		put(t, s, key, "1")
	}
	for _, prefix := range awkward {
		var want []string
		for _, key := range awkward {
			if strings.HasPrefix(key, prefix) {
				want = append(want, key)
			}
		}
		got, err := s.List(t.Context(), prefix)
		require.NoError(t, err)
		assert.ElementsMatch(t, want, got, "prefix %q", prefix)
	}
}

func TestBadInput(t *testing.T) {
	t.Parallel()
	db := open(t, pgtest.Database(t))
	refused := func(s hooks.Store, key, want string) {
		t.Helper()
		_, getErr := s.Get(t.Context(), key)
		_, swapErr := s.Swap(t.Context(), key, nil, []byte("1"))
		_, deleteErr := s.Delete(t.Context(), key, []byte("1"))
		errs := []error{getErr, swapErr, deleteErr}
		if key != "" {
			_, listErr := s.List(t.Context(), key)
			errs = append(errs, listErr)
		}
		for _, err := range errs {
			assert.ErrorIs(t, err, fs.ErrInvalid)
			assert.ErrorContains(t, err, want)
		}
	}
	for _, bad := range []string{"", "a\x00b", "\xff"} {
		refused(db.Tenant(bad), policy, "a tenant's name must be 1 to 512 bytes of UTF-8 without NUL")
		refused(db.Tenant("acme"), bad, "a key must be 1 to 1024 bytes of UTF-8 without NUL")
	}
	refused(db.Tenant(strings.Repeat("x", 513)), policy, "a tenant's name")
	refused(db.Tenant("acme"), strings.Repeat("x", 1025), "a key")

	_, err := hooks.OpenStore(db.Tenant(""))
	assert.ErrorIs(t, err, fs.ErrInvalid)
	_, err = db.Tenant("acme").Swap(t.Context(), policy, nil, make([]byte, 16<<20+1))
	assert.ErrorContains(t, err, "the value has 16777217 bytes, and the limit is 16777216")
}

func TestTheLargestOfEverything(t *testing.T) {
	t.Parallel()
	s := open(t, pgtest.Database(t)).Tenant(strings.Repeat("n", 512))
	value := strings.Repeat("v", 16<<20)
	for _, key := range []string{policy, strings.Repeat("k", 1024)} {
		put(t, s, key, value)
		assert.True(t, get(t, s, key) == value)
	}
}

func TestLostAnswer(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	var link pgtest.Link
	db, other := openOn(t, newPool(t, url, through(&link))), open(t, url)

	t.Run("a change is confirmed, and made once", func(t *testing.T) {
		reg, lost := openRegistry(t, db.Tenant("confirmed")), make(chan struct{})
		link.LoseAnswer("user:audit", func() { close(lost) })
		_, err := reg.Register(hooks.Hook{Name: "audit", Kind: hooks.KindPostRun})
		require.NoError(t, err)
		<-lost
		assert.Equal(t, 1, strings.Count(get(t, other.Tenant("confirmed"), policy), "user:audit"))
	})

	t.Run("a change that another has followed is uncertain", func(t *testing.T) {
		link.LoseAnswer("first", func() { put(t, other.Tenant("followed"), "counts/a", "second") })
		done, err := db.Tenant("followed").Swap(t.Context(), "counts/a", nil, []byte("first"))
		assert.False(t, done)
		assert.ErrorIs(t, err, postgres.ErrUncertain)
	})

	t.Run("another's equal value is no confirmation", func(t *testing.T) {
		put(t, other.Tenant("equal"), "counts/a", "twenty")
		link.LoseAnswer("twenty", func() {})
		done, err := db.Tenant("equal").Swap(t.Context(), "counts/a", []byte("nineteen"), []byte("twenty"))
		assert.False(t, done)
		assert.ErrorIs(t, err, postgres.ErrUncertain)
	})

	t.Run("a delete is uncertain", func(t *testing.T) {
		put(t, other.Tenant("deleted"), "grants/a", "once")
		link.LoseAnswer("once", func() {})
		done, err := db.Tenant("deleted").Delete(t.Context(), "grants/a", []byte("once"))
		assert.False(t, done)
		assert.ErrorIs(t, err, postgres.ErrUncertain)
	})

	t.Run("a read is made again", func(t *testing.T) {
		put(t, other.Tenant("read"), "grants/again", "1")
		lost := make(chan struct{})
		link.LoseAnswer("grants/again", func() { close(lost) })
		assert.Equal(t, "1", get(t, db.Tenant("read"), "grants/again"))
		<-lost
	})
}
