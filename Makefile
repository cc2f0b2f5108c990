LINTER_VERSION := v2.15.0
LINTER := $(CURDIR)/bin/golangci-lint-$(LINTER_VERSION)
MANIFESTS ?= examples
STEPS ?= 20000
SEED ?= 1
FUZZTIME ?= 5m

# Vet would first analyse all of Kubernetes, which takes minutes. The linter runs it on our code.
INTEGRATION_TEST := go test -vet=off

.PHONY: quick test test-integration race race-server lint lint-library build matrix quiet histories fuzz bench schema recordings \
	scale sizes skips

# What finds most faults, and needs neither the server nor a tool.
quick:
	@unformatted=$$(gofmt -l .) && [ -z "$$unformatted" ] || { echo "gofmt would change:" $$unformatted >&2; exit 1; }
	go mod tidy -diff
	go test ./...

test:
	go test ./...
	$(MAKE) test-integration

# The test of compat reads the library's files through git, so Go cannot tell when its result is out of date.
test-integration:
	cd compat && go test -count=1 ./...
	cd integration && $(INTEGRATION_TEST) -timeout 30m ./...

race:
	go test -race -vet=off ./...

# This compiles all of Kubernetes a second time, so only the hosted workflow runs it, as a job of its own.
race-server:
	cd integration && $(INTEGRATION_TEST) -race -timeout 30m -run TestApplyUnderFaults ./server

lint: lint-library
	cd integration && $(LINTER) run ./...
	cd integration && go mod tidy -diff

lint-library: $(LINTER)
	$(LINTER) run ./...
	cd compat && $(LINTER) run ./...
	go mod tidy -diff

$(LINTER):
	GOBIN=$(CURDIR)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINTER_VERSION)
	mv bin/golangci-lint $@

build:
	go build ./...
	cd compat && go build ./...
	cd integration && go build ./...

matrix:
	integration/matrix/run.sh

quiet:
	@folder=$$(cd "$(MANIFESTS)" && pwd) && cd integration && \
		MANIFESTS="$$folder" $(INTEGRATION_TEST) -count=1 -timeout 30m -v -run TestManifestsAreQuiet ./server

histories:
	cd integration && $(INTEGRATION_TEST) -count=1 -timeout 2h -v -run TestRandomHistories ./server -steps $(STEPS) -seed $(SEED)
	cd integration && $(INTEGRATION_TEST) -count=1 -timeout 2h -v -run TestSiteHistories ./server -site-steps 1500 -site-seeds 10 -seed $(SEED)

skips:
	@folder=$$(cd "$(MANIFESTS)" && pwd) && cd integration && \
		MANIFESTS="$$folder" $(INTEGRATION_TEST) -count=1 -timeout 30m -v -run TestSkipsAgreeWithTheServer ./server -seed $(SEED)

fuzz:
	go test ./internal/jsondoc -run '^$$' -fuzz FuzzParse -fuzztime $(FUZZTIME)
	go test ./internal/fieldpath -run '^$$' -fuzz FuzzParse -fuzztime $(FUZZTIME)
	go test ./patch -run '^$$' -fuzz FuzzAnnotation -fuzztime $(FUZZTIME)
	go test ./patch -run '^$$' -fuzz FuzzMerge -fuzztime $(FUZZTIME)

bench:
	cd integration && go run ./bench

scale:
	cd integration && $(INTEGRATION_TEST) -timeout 1h -run '^$$' -bench Scale -benchtime 1x ./scale -chart $(CURDIR)/docs/scale.svg

sizes:
	@folder=$$(cd "$(MANIFESTS)" && pwd) && cd integration && \
		MANIFESTS="$$folder" $(INTEGRATION_TEST) -run '^$$' -bench AnnotationSizes -benchtime 1x ./peers

recordings:
	rm -rf testdata/recordings
	cd integration && $(INTEGRATION_TEST) -count=1 -timeout 30m -run "TestPatchCases|TestApplyScenarios" ./server -record

schema:
	cd integration && $(INTEGRATION_TEST) ./oracle -run TestBuiltInTableIsCurrent -update
