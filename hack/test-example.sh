#!/bin/sh
# Tests the example as a user would have it: outside the repository, and under
# another module path, from which opsgen's internal packages cannot be imported.
# Run it from the repository's root. Its arguments go to go test.
set -eu

root=$PWD
KUBEBUILDER_ASSETS=$(go run ./internal/testenv/assets)
export KUBEBUILDER_ASSETS

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R examples/. "$work"
cd "$work"
find . -name '*.go' -exec sed -i.orig 's|"github.com/opsgen/opsgen/examples/|"example.com/website/|' {} +
go mod edit -module example.com/website -replace "github.com/opsgen/opsgen=$root"
go test "$@" ./...
