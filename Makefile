LINT := go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0 run --allow-parallel-runners
FUZZTIME ?= 2m

.PHONY: test lint bench soak fuzz

test:
	go test ./...
	cd examples/runtimes && go test ./...
	cd contrib/postgres && go test ./...

lint:
	$(LINT) ./...
	cd examples/runtimes && $(LINT) ./...
	cd contrib/postgres && $(LINT) ./...

bench:
	@bash internal/bench/run.sh

soak:
	go test -tags soak -count=1 -v ./internal/soak

fuzz:
	@set -e; for pkg in $$(go list ./...); do \
		for target in $$(go test -list '^Fuzz' $$pkg | grep '^Fuzz'); do \
			echo "$$pkg $$target"; \
			go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 10x $$pkg; \
		done; \
	done
