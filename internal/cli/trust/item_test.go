package trust

import (
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/internal/test/testreg"
)

func TestAChangeToAnyFieldThatHasASayNeedsTrustAgain(t *testing.T) {
	t.Parallel()
	noSay := []string{"ID", "Name", "Description", "Order", "Disabled", "Required", "Origin", "CreatedAt"}
	for field := range reflect.TypeFor[hooks.Hook]().Fields() {
		var spelled []string
		// Two secrets look the same once they are masked.
		for i, secret := range []string{testreg.Token() + "a", testreg.Token() + "b"} {
			var h hooks.Hook
			v := reflect.ValueOf(&h).Elem().FieldByIndex(field.Index)
			for _, value := range []any{secret, i == 0, []string{secret}, map[string]string{"TOKEN": secret}, &hooks.Job{Path: secret}, i * 1e9} {
				if value := reflect.ValueOf(value); value.CanConvert(v.Type()) && (value.Kind() == v.Kind() || v.CanInt()) {
					v.Set(value.Convert(v.Type()))
				}
			}
			spelled = append(spelled, spell(h))
		}
		assert.Equal(t, slices.Contains(noSay, field.Name), spelled[0] == spelled[1], "%s: %v", field.Name, spelled)
	}
}
