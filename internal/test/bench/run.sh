#!/usr/bin/env bash
# Runs the benchmarks of the table once a round, so that both sides of a ratio meet the same
# moods of the machine, and prints the ratios of their medians.
set -euo pipefail
cd "$(dirname "$0")"
rounds=${ROUNDS:-20}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

go test -c -o "$work/" . ../../policy ../../secret/redact
go -C ../../cli/mcpproxy/interop test -c -tags integration -o "$work/" .
if command -v npm >/dev/null; then
	npm install --silent --ignore-scripts --prefix "$work" cc-safety-net@2.4.5 >&2
	export CC_SAFETY_NET=$work/node_modules/cc-safety-net/dist/bin/cc-safety-net.js
fi
for round in $(seq "$rounds"); do
	echo "round $round of $rounds" >&2
	"$work/bench.test" -test.run '^$' -test.benchmem -test.benchtime 200ms -test.bench 'NoMatch|Among|Runners|Cores|Command|Worker|Parallel|Layers|Features|Sessions|Defaults'
	"$work/bench.test" -test.run '^$' -test.benchtime 60x -test.bench Respond
	"$work/bench.test" -test.run '^$' -test.benchtime 3x -test.bench Prestart
	"$work/bench.test" -test.run '^$' -test.benchtime 100ms -test.bench Growth/load
	"$work/bench.test" -test.run '^$' -test.benchtime 1x -test.bench Burst
	"$work/policy.test" -test.run '^$' -test.benchtime 100ms -test.bench 'Policy|Packs'
	"$work/redact.test" -test.run '^$' -test.benchtime 100ms -test.bench Scan
	if command -v npm >/dev/null; then
		(cd ../../cli/mcpproxy/interop && "$work/interop.test" -test.run '^$' -test.benchtime 500x -test.bench MCP)
	fi
done >"$work/results.txt"

go run golang.org/x/perf/cmd/benchstat@v0.0.0-20260908200009-22c9c6c9d4da -format csv "$work/results.txt" 2>/dev/null | go run ./table
