package hookfile

import (
	"strings"
	"testing"
)

func TestARuleInTheWrongPlaceIsToldWhereItBelongs(t *testing.T) {
	const gate = "builtin:tool-permission-gate"
	host := Declared{Builtins: []string{gate}}
	if _, err := Parse([]byte(`{"Packs": ["default"]}`), host); err == nil || !strings.Contains(err.Error(), `"Packs" belongs in the "config" of `+gate) {
		t.Errorf("at the top: %v", err)
	}
	f, err := Parse([]byte(`{"overrides": {"`+gate+`": {"deny": ["shell"]}}}`), host)
	if err != nil {
		t.Fatal(err)
	}
	if problem := f.Overrides[gate].Problem; problem == nil || !strings.Contains(problem.Error(), `"deny" belongs in the "config" of `+gate) {
		t.Errorf("beside the config: %v", problem)
	}
}
