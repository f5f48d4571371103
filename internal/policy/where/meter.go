package where

import "context"

// Work is counted in bytes of text that are read or made.
const (
	step     = 16 // an operation, or a look at one element
	newValue = 4 * step
	maxWork  = 10_000_000 * step

	// lookEvery is the work between two looks at the context.
	lookEvery = 4096 * step
)

var errTooMuchWork = because("it takes too much work")

// A meter ends an evaluation that is past its limit or its context.
type meter struct {
	ctx          context.Context
	work, looked int
}

func (m *meter) spend(work int) {
	m.work += work
	if m.work-m.looked > lookEvery {
		m.look()
	}
}

// spendEach spends work for each of n things.
func (m *meter) spendEach(n, work int) {
	if work > 0 && n > maxWork/work {
		panic(errTooMuchWork)
	}
	m.spend(n * work)
}

func (m *meter) look() {
	m.looked = m.work
	if m.ctx != nil && m.ctx.Err() != nil {
		panic(because("it was cut short: %w", m.ctx.Err()))
	}
	if m.work > maxWork {
		panic(errTooMuchWork)
	}
}

// weigh spends what it takes to go through all of v. A list can hold another
// many times over, so that may be far more than it took to make.
func (m *meter) weigh(v any, depth int) {
	m.spend(step + depth)
	switch v := v.(type) {
	case string:
		m.spend(len(v))
	case key:
		m.spend(len(v))
	case []byte:
		m.spend(len(v))
	case []any:
		m.spendEach(len(v), newValue)
		for _, element := range v {
			m.weigh(element, depth+1)
		}
	case map[string]any:
		for name, value := range v {
			m.spend(newValue + len(name))
			m.weigh(value, depth+1)
		}
	}
}
