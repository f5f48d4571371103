// Command table reads the medians that "benchstat -format csv" prints, and
// writes their ratios as the Markdown table of docs/performance.md.
package main

import (
	"encoding/csv"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
	"strings"
	"time"
)

// A figure is one benchmark's median in one unit, or a constant.
type figure struct {
	benchmark, unit string
	constant        float64
}

func seconds(benchmark string) figure { return figure{benchmark: benchmark, unit: "sec/op"} }
func allocs(benchmark string) figure  { return figure{benchmark: benchmark, unit: "allocs/op"} }
func added(benchmark string) figure   { return figure{benchmark: benchmark, unit: "added/own"} }

var one = figure{constant: 1}

// A line is the ratio of two figures.
type line struct {
	name, measure string
	over, under   figure
}

var table = []line{
	{"no hook matches, of 1,000", "allocations", allocs("NoMatch/1000"), one},
	{"no hook matches, of 1,000", "time / that with 1", seconds("NoMatch/1000"), seconds("NoMatch/1")},
	{"1 runner before and 1 after", "baseline / ours", seconds("Runners/1+1/baseline"), seconds("Runners/1+1/hooks")},
	{"1 runner before and 1 after", "allocations", allocs("Runners/1+1/hooks"), one},
	{"10 and 10", "baseline / ours", seconds("Runners/10+10/baseline"), seconds("Runners/10+10/hooks")},
	{"1 match among 1,000", "time / that of the hook alone", seconds("Among/1000"), seconds("Among/1")},
	{"two cores", "one core's time / two's", seconds("Cores/32MB/1"), seconds("Cores/32MB/2")},
	{"9 gates in three layers", "time / that in one file", seconds("Layers/3"), seconds("Layers/1")},
	{"one rule, with `approvals`", "time / that without", seconds("Features/approvals"), seconds("Features/off")},
	{"one rule, with `audit`", "time / that without", seconds("Features/audit"), seconds("Features/off")},
	{"one rule, with a `limit`", "time / that without", seconds("Features/limit"), seconds("Features/off")},
	{"2,000 calls at once, under a `limit`", "time / that in turn", seconds("Burst/atOnce"), seconds("Burst/inTurn")},
	{"opening a file of 4,000 hooks", "time / that with 400", seconds("Growth/load/4000"), seconds("Growth/load/400")},
	{"command, 1 KB", "ours / bare os/exec", seconds("Command/1KB"), seconds("Command/exec")},
	{"command, 10 MB", "time / that of 1 MB", seconds("Command/10MB"), seconds("Command/1MB")},
	{"worker, Python", "cold / worker", seconds("Worker/python/cold"), seconds("Worker/python/worker")},
	{"worker, Node", "cold / worker", seconds("Worker/node/cold"), seconds("Worker/node/worker")},
	{"prestart, Python", "cold / prestarted", seconds("Prestart/python/cold"), seconds("Prestart/python/prestart")},
	{"prestart, Node", "cold / prestarted", seconds("Prestart/node/cold"), seconds("Prestart/node/prestart")},
	{"4 parallel hooks of 50 ms", "time / that of one", seconds("Parallel/4"), seconds("Parallel/1")},
	{"`hooks respond`", "cc-safety-net / ours", seconds("Respond/peer"), seconds("Respond/hooks")},
	{"`hooks respond`, after a tool with a result of 10 KB", "time / that before a tool",
		figure{benchmark: "Respond/after", unit: "after/before"}, one},
	{"`hooks respond`", "ours / empty Go program", seconds("Respond/hooks"), seconds("Respond/empty")},
	{"`hooks respond`, built with cgo", "ours / empty Go program", seconds("Respond/cgo"), seconds("Respond/empty")},
	{"`hooks mcp`, the packs and masking", "added / the server's own time", added("MCP/masked"), one},
	{"`hooks mcp`, all that `init` writes", "added / the server's own time", added("MCP/init"), one},
	{"100 rules", "judging / parsing the command", seconds("Policy/judge100"), seconds("Policy/parse")},
	{"the default packs, a call that needs no session", "time / that without `injection`",
		seconds("Sessions/command/with"), seconds("Sessions/command/without")},
	{"all that `init` writes, in process, on a pipeline", "time / that of the packs alone",
		seconds("Defaults/pipeline/whole"), seconds("Defaults/pipeline/packs")},
	{"the same, on `ls -la`", "time / that of the packs alone",
		seconds("Defaults/ls/whole"), seconds("Defaults/ls/packs")},
	{"all the packs", "judging / parsing the command", seconds("Packs/judge"), seconds("Packs/parse")},
	{"redaction, 10 MB", "time / that of 1 MB", seconds("Scan/10MB"), seconds("Scan/1MB")},
	{"redaction, clean text", "regexes / ours", seconds("Scan/regexes1MB"), seconds("Scan/1MB")},
}

func main() {
	if err := run(os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(in io.Reader, out io.Writer) error {
	medians, err := read(in)
	if err != nil {
		return err
	}
	value := func(f figure) (float64, bool) {
		v, ok := medians[f]
		return v + f.constant, ok || f.constant != 0
	}
	fmt.Fprintln(out, "| Case | Measure | Measured | Medians |\n|---|---|---|---|")
	for _, t := range table {
		over, haveOver := value(t.over)
		under, haveUnder := value(t.under)
		measured, times := "not run", ""
		ratio := over / under
		if haveOver && haveUnder {
			measured = strconv.FormatFloat(round(ratio), 'f', -1, 64)
			if t.over.unit == "sec/op" {
				times = fmt.Sprintf("%v / %v", time.Duration(round(over*1e9)), time.Duration(round(under*1e9)))
			}
		}
		fmt.Fprintf(out, "| %s | %s | %s | %s |\n", t.name, t.measure, measured, times)
	}
	return nil
}

// round keeps three digits.
func round(v float64) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64)
	return v
}

func read(in io.Reader) (map[figure]float64, error) {
	r := csv.NewReader(in)
	r.FieldsPerRecord, r.LazyQuotes = -1, true
	rows, err := r.ReadAll()
	medians, unit := map[figure]float64{}, ""
	for _, row := range rows {
		if len(row) < 2 {
			continue
		}
		if median, notNumber := strconv.ParseFloat(row[1], 64); notNumber == nil {
			name, _, _ := strings.Cut(row[0], "-") // before the number of processors
			medians[figure{benchmark: name, unit: unit}] = median
		} else if row[0] == "" {
			unit = row[1]
		}
	}
	return medians, err
}
