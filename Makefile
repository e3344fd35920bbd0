# Programs that tests and lint need are installed here on demand, with micromamba.
TOOLS := $(abspath $(or $(CLICKMILL_TOOLS),.tools))

GOLANGCI_VERSION := 2.12.2
GOLANGCI ?= $(TOOLS)/golangci-lint-$(GOLANGCI_VERSION)/bin/golangci-lint

VERSION ?= $(shell git describe --tags --always --dirty)
RELEASE_BUILD = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X github.com/clickmill/clickmill/worker.release=$(VERSION)'
PLATFORMS := linux_amd64 linux_arm64 darwin_amd64 darwin_arm64

.PHONY: build test test-integration test-kubernetes bench lint dist clean

build:
	$(RELEASE_BUILD) -o bin/clickmill ./cmd/clickmill

# To cache a result, Go would look again at every file that the tests have opened, which takes up to a minute.
test:
	go test -count 1 ./...

INTEGRATION_FILES = $(shell grep -rlE --include '*_test.go' --exclude-dir '.?*' '^//go:build .*integration' .)

# Only the tests of those files, one package at a time: each starts servers of its own.
test-integration:
	go test -tags integration -count 1 -p 1 -timeout 1h $(sort $(dir $(INTEGRATION_FILES))) \
		-run "^($$(sed -n 's/^func \(Test[^(]*\).*/\1/p' $(INTEGRATION_FILES) | paste -s -d '|' -))$$"

test-kubernetes:
	go test -tags integration -count 1 -run Kubernetes ./internal/integration

# BENCH picks some, as in `make bench BENCH=Peers/main`. See docs/performance.md.
BENCH ?= .
bench:
	go test -tags integration -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 0 ./bench

# The linter caches findings with their paths, so each checkout needs a cache of its own.
lint: $(GOLANGCI)
	GOLANGCI_LINT_CACHE='$(TOOLS)/lint-cache$(CURDIR)' $(GOLANGCI) run
	CGO_ENABLED=0 GOOS=windows go build ./...

$(TOOLS)/golangci-lint-$(GOLANGCI_VERSION)/bin/golangci-lint:
	micromamba create --yes --quiet --prefix $(TOOLS)/golangci-lint-$(GOLANGCI_VERSION) \
		--override-channels --channel conda-forge --no-deps golangci-lint=$(GOLANGCI_VERSION)

dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		name=clickmill_$(VERSION)_$$platform; \
		GOOS=$${platform%_*} GOARCH=$${platform#*_} $(RELEASE_BUILD) -o dist/$$name/clickmill ./cmd/clickmill; \
		cp -R $(wildcard README.md CHANGELOG.md LICENSE) docs examples dist/$$name; \
		tar -C dist -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
	done
	cd dist && shasum -a 256 *.tar.gz > checksums.txt

clean:
	rm -rf bin dist
