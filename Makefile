# Needs Go and make. The API server and etcd are installed on first use; to use
# your own, set KUBEBUILDER_ASSETS to their folder.

GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
GENERATED_MODULES := . examples test/bench
# Every module but the generator's inputs and goldens, which its tests compile.
MODULES := $(dir $(shell find . -name go.mod -not -path '*/testdata/*' -not -path './bin/*'))

.DEFAULT_GOAL := help
.PHONY: help demo generate check-generated test test-unit test-example test-bench size lint bench bench-docs bench-cost

include hack/generator.mk
include hack/proof.mk

help: ## List the targets.
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sort | awk -F ':.*## ' '{ printf "%-16s %s\n", $$1, $$2 }'

demo: ## Drive the example operator on a real API server, beside plain controller-runtime.
	go -C examples generate ./...
	go -C test/bench run ./cmd/demo

generate: ## Rewrite every generated file.
	for module in $(GENERATED_MODULES); do go -C $$module generate ./... || exit; done

check-generated: ## Fail if a generated file is stale.
	hack/check-generated.sh $(GENERATED_MODULES)

test: check-generated test-generator test-example test-bench ## Run every test, with the race detector on the runtime.
	go test -race -timeout 30m $$(go list ./... | grep -vE '/(generator|cmd)(/|$$)')

# The interleaving search and the generator's tests need no server either, but take longer.
test-unit: ## Run the tests that need no API server and take seconds.
	go test -skip 'Interleaving|FaultyFilters|ExampleObjects' ./runtime/internal/... ./runtime/window ./runtime/write ./runtime/diff ./test/docs
	go test -run 'RunTwice|TestAPassCounts|TestSettled|TestDelay' ./runtime/opstest

test-example: ## Test a copy of the example operator, outside the repository.
	hack/test-example.sh

test-bench: ## Test the benchmark's harness.
	go -C test/bench test ./...

size: ## Count the lines of code in the runtime that users link.
	@find runtime -name '*.go' | grep -vE '_test\.go$$|^runtime/(diff|opstest)/' | xargs cat | grep -cvE '^[[:space:]]*(//|$$)'

lint: ## Compile, vet and lint every module, tests too.
	for module in $(MODULES); do \
		(cd $$module && go build ./... && go vet ./... && $(GOLANGCI_LINT) run ./...) || exit; \
	done

bench: ## Compare opsgen with hand-written operators. ARGS=-help lists the flags.
	go -C test/bench run ./cmd/bench $(ARGS)

bench-docs: ## Write the last benchmark's figures and chart into docs/performance.md.
	go -C test/bench run ./cmd/bench $(ARGS) -page ../../docs/performance.md

bench-cost: ## Compare the CPU time of every operation with the plain client's.
	go test -run '^$$' -bench . -benchtime 400ms -timeout 30m ./test/cost
