#!/bin/sh
# Fails if go generate would change anything in the given modules. It works on a
# copy, so the checkout stays as it is. Run it from the repository's root.
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/checkout"
tar -cf - --exclude=./.git --exclude=./bin . | tar -xf - -C "$work/checkout"
cp -R "$work/checkout" "$work/generated"

for module; do
	go -C "$work/generated/$module" generate ./...
done
cd "$work"
if ! diff -ru checkout generated; then
	echo "Generated files are stale: run make generate." >&2
	exit 1
fi
