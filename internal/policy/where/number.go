package where

import (
	"cmp"
	"math"
	"time"

	"github.com/expr-lang/expr/vm/runtime"
)

// exactBelow is the size from which a float cannot tell one whole number from the next.
const exactBelow = 1 << 53

var (
	errTooLarge = because("a number is too large to be exact")
	errNoNumber = because("a result is no number")
)

func compareNumbers(a, b any) int {
	i, aWhole := a.(int)
	j, bWhole := b.(int)
	if aWhole && bWhole {
		return cmp.Compare(i, j)
	}
	x, y := asFloat(a), asFloat(b)
	if x == y && math.Abs(x) >= exactBelow {
		panic(errTooLarge)
	}
	return cmp.Compare(x, y)
}

func truncate(f float64) int {
	if math.Abs(f) >= min(exactBelow, math.MaxInt) {
		panic(errTooLarge)
	}
	return int(f)
}

func finite(f float64) float64 {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		panic(errNoNumber)
	}
	return f
}

func arithmetic(operator string, a, b any) any {
	if isTemporal(a) || isTemporal(b) {
		return timeArithmetic(operator, a, b)
	}
	switch operator {
	case "/":
		return finite(asFloat(a) / asFloat(b))
	case "**", "^":
		return finite(math.Pow(asFloat(a), asFloat(b)))
	case "%":
		if asInt(b) == 0 {
			panic(errNoNumber)
		}
		return asInt(a) % asInt(b)
	}
	i, aWhole := a.(int)
	j, bWhole := b.(int)
	if aWhole && bWhole {
		return exactly(operator, i, j)
	}
	x, y := asFloat(a), asFloat(b)
	switch {
	case operator == "*":
		return finite(x * y)
	case max(math.Abs(x), math.Abs(y)) >= exactBelow:
		panic(errTooLarge)
	case operator == "+":
		return x + y
	}
	return x - y
}

// exactly adds, subtracts or multiplies.
func exactly[T int | time.Duration](operator string, a, b T) T {
	var result T
	var wraps bool
	switch operator {
	case "+":
		result = a + b
		wraps = (result > a) != (b > 0)
	case "-":
		result = a - b
		wraps = (result < a) != (b > 0)
	default:
		result = a * b
		wraps = a != 0 && (result/a != b || a == -1 && b < 0 && result < 0)
	}
	if wraps {
		panic(errTooLarge)
	}
	return result
}

func isTemporal(v any) bool {
	switch v.(type) {
	case time.Time, time.Duration:
		return true
	}
	return false
}

func timeArithmetic(operator string, a, b any) any {
	if _, ok := b.(time.Duration); ok && operator == "*" {
		a, b = b, a
	}
	x, aLasts := a.(time.Duration)
	y, bLasts := b.(time.Duration)
	factor, bWhole := b.(int)
	switch {
	case aLasts && bLasts && (operator == "+" || operator == "-" || operator == "*"):
		return exactly(operator, x, y)
	case aLasts && bWhole && operator == "*":
		return exactly(operator, x, time.Duration(factor))
	case aLasts && operator == "*":
		return finite(float64(x) * asFloat(b))
	case operator == "+":
		return runtime.Add(a, b)
	case operator == "-":
		return runtime.Subtract(a, b)
	}
	panic(because("%s and %s cannot be joined by %s", typeName(a), typeName(b), operator))
}
