LINTER_VERSION := v2.15.0
LINTER := $(CURDIR)/bin/golangci-lint-$(LINTER_VERSION)
APIDIFF_VERSION := v0.0.0-20261121134650-e1094eeca1b5
APIDIFF := $(CURDIR)/bin/apidiff-$(APIDIFF_VERSION)
MANIFESTS ?= examples
STEPS ?= 20000
SEED ?= 1
FUZZTIME ?= 5m

.PHONY: test race lint build matrix quiet histories fuzz bench schema recordings compatible scale sizes

test:
	go test ./...
	cd integration && go test -timeout 30m ./...

race:
	go test -race ./...
	cd integration && go test -race -timeout 30m -run TestApplyUnderFaults ./server

lint: $(LINTER)
	$(LINTER) run ./...
	cd integration && $(LINTER) run ./...
	go mod tidy -diff
	cd integration && go mod tidy -diff

$(LINTER):
	GOBIN=$(CURDIR)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINTER_VERSION)
	mv bin/golangci-lint $@

build:
	go build ./...
	cd integration && go build ./...

matrix:
	integration/matrix/run.sh

quiet:
	@folder=$$(cd "$(MANIFESTS)" && pwd) && cd integration && \
		MANIFESTS="$$folder" go test -count=1 -timeout 30m -v -run TestManifestsAreQuiet ./server

histories:
	cd integration && go test -count=1 -timeout 2h -v -run TestRandomHistories ./server -steps $(STEPS) -seed $(SEED)

fuzz:
	go test ./internal/jsondoc -run '^$$' -fuzz FuzzParse -fuzztime $(FUZZTIME)
	go test ./internal/fieldpath -run '^$$' -fuzz FuzzParse -fuzztime $(FUZZTIME)
	go test ./patch -run '^$$' -fuzz FuzzAnnotation -fuzztime $(FUZZTIME)
	go test ./patch -run '^$$' -fuzz FuzzMerge -fuzztime $(FUZZTIME)

bench:
	cd integration && go run ./bench

scale:
	cd integration && go test -timeout 1h -run '^$$' -bench Scale -benchtime 1x ./scale -chart $(CURDIR)/docs/scale.svg

sizes:
	@folder=$$(cd "$(MANIFESTS)" && pwd) && cd integration && \
		MANIFESTS="$$folder" go test -run '^$$' -bench AnnotationSizes -benchtime 1x ./peers

recordings:
	rm -rf testdata/recordings
	cd integration && go test -count=1 -timeout 30m -run "TestPatchCases|TestApplyScenarios" ./server -record

compatible: $(APIDIFF)
	APIDIFF=$(APIDIFF) .ci/compatible

$(APIDIFF):
	GOBIN=$(CURDIR)/bin go install golang.org/x/exp/cmd/apidiff@$(APIDIFF_VERSION)
	mv bin/apidiff $@

schema:
	cd integration && go test ./oracle -run TestBuiltInTableIsCurrent -update
