package generator

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
)

// absolute resolves path against dir.
func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// within reports whether path is dir or lies below it.
func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// relative returns the way from dir to path, with forward slashes.
func relative(dir, path string) string {
	if rel, err := filepath.Rel(dir, path); err == nil {
		path = rel
	}
	return filepath.ToSlash(path)
}

// hasPathPrefix reports whether an import path is prefix or lies below it.
func hasPathPrefix(importPath, prefix string) bool {
	return strings.HasPrefix(importPath+"/", prefix+"/")
}

// moduleRoot returns the nearest folder at or above dir that has a go.mod, or "".
func moduleRoot(dir string) string {
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

// importPathOf returns the import path that a package in dir would have, or ""
// outside a module. Unlike the go command, it does not need dir to exist.
func importPathOf(dir string) string {
	root := moduleRoot(dir)
	goMod, err := os.ReadFile(filepath.Join(root, "go.mod"))
	if root == "" || err != nil {
		return ""
	}
	return path.Join(modfile.ModulePath(goMod), relative(root, dir))
}
