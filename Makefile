LINT := go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0 run --allow-parallel-runners
FUZZTIME ?= 2m
PACKAGES ?= ./...

# Runs a command in each module, and stops at the first that fails.
each = @set -e; for module in $$(.ci/modules); do echo "$$module: $(1)"; (cd $$module && $(1)); done

.PHONY: check test test-windows lint tidy bench soak fuzz release

# The quick tier: the main module, with no race detector and no real agent. PACKAGES narrows it.
check:
	go vet $(PACKAGES)
	go run ./internal/test/plain .
	go test $(PACKAGES)

test:
	$(call each,go test ./...)

test-windows:
	@bash internal/test/testenv/wine/test.sh -timeout 30m $(PACKAGES)

lint:
	go run ./internal/test/plain .
	$(call each,$(LINT) ./...)

tidy:
	$(call each,go mod tidy)

bench:
	@bash internal/test/bench/run.sh

soak:
	go test -tags soak -count=1 -timeout 30m -v ./internal/test/soak

fuzz:
	@set -e; for pkg in $$(go list ./...); do \
		for target in $$(go test -list '^Fuzz' $$pkg | grep '^Fuzz'); do \
			echo "$$pkg $$target"; \
			go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 10x $$pkg; \
		done; \
	done

# Writes the archives and their checksums to dist, and publishes nothing. It needs GoReleaser, which is on conda-forge.
release:
	goreleaser release --snapshot --clean
