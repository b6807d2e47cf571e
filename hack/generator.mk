# The generator's targets. The Makefile at the root includes this file.

NEWEST_PACKAGES ?= ./generator ./runtime/... ./test/promises ./test/cost ./test/recipes
# A controller-runtime release supports one minor version of these, so they get its newest patch.
KUBERNETES_MODULES := k8s.io/api k8s.io/apiextensions-apiserver k8s.io/apimachinery k8s.io/client-go

.PHONY: golden test-generator test-newest bench-generator

golden: ## Rewrite the expected output of the generator, init and vet.
	go test ./generator -run '^TestGolden(Output|Errors)$$' -update
	go test ./generator/adopt ./generator/vet -run "^TestGolden$$" -update

test-generator: ## Test the generator: goldens, real API modules, installing, other systems.
	go test -count=1 -timeout 30m ./generator/... ./cmd/...
	go -C test/realapis test -count=1 -timeout 30m ./...
	GOOS=windows go build ./generator ./cmd/...
	GOOS=darwin go build ./generator ./cmd/...

test-newest: ## Test against the newest controller-runtime and k8s.io, leaving go.mod as it is.
	work=$$(mktemp -d) && trap 'rm -rf "$$work"' EXIT && cp go.mod go.sum "$$work" && \
	go get -modfile="$$work/go.mod" -t ./... sigs.k8s.io/controller-runtime@latest && \
	go get -modfile="$$work/go.mod" -t ./... $(addsuffix @patch,$(KUBERNETES_MODULES)) && \
	go list -modfile="$$work/go.mod" -m sigs.k8s.io/controller-runtime $(KUBERNETES_MODULES) && \
	go build -modfile="$$work/go.mod" $(dir $(wildcard ./testdata/golden/*/ops/zz_generated.ops.go)) && \
	go test -modfile="$$work/go.mod" -timeout 30m $(NEWEST_PACKAGES)

bench-generator: ## Time the generator beside controller-gen.
	go -C test/realapis test ./speed -run '^$$' -bench . -benchtime 15x -timeout 30m
