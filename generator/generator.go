// Package generator turns Kubernetes API packages into typed operations.
//
// It works in three steps: load the packages, find their kinds, and render a
// client for each. It returns bytes and writes nothing. It reads declarations
// without type-checking them, so it is quick, and works on a package that does
// not compile yet.
package generator

import (
	"context"
	"fmt"
	"go/token"
	"path/filepath"
)

// DefaultOutput is the name of the generated file unless another is given.
const DefaultOutput = "zz_generated.ops.go"

// Config says what to generate. Relative paths start at Dir.
type Config struct {
	// Dir is the working directory. Empty means the process's own.
	Dir string
	// Args are packages and kinds, as on opsgen's command line.
	Args []string
	// Output is the file that the source is meant for. Empty means DefaultOutput.
	Output string
	// Package names the output's package. Empty means the name that the other
	// files in its directory use or, if there are none, the directory's name.
	Package string
	// Header is a file of Go comments to put at the top of the output.
	Header string
	// Year replaces the word YEAR in the header. If empty, the word is dropped.
	Year string
	// Env is the go command's environment. Nil means the process's own.
	Env []string
	// Origin is where Args were written, such as a go:generate line. Problems
	// with an argument are reported there.
	Origin token.Position
}

// File is a generated file.
type File struct {
	// Path is the absolute path at which Source belongs.
	Path string
	// Source is formatted Go.
	Source []byte
}

// Generate renders a client for each kind that cfg selects. Faults in the
// input are all returned together, as [Problems].
func Generate(ctx context.Context, cfg Config) (File, error) {
	s, err := findKinds(ctx, cfg)
	if err != nil {
		return File{}, err
	}
	s.checkNames()
	header := readHeader(s.dir, cfg, &s.problems)
	if err := s.err(); err != nil {
		return File{}, err
	}
	source, err := render(s.out, header, s.kinds)
	return File{Path: s.out.file, Source: source}, err
}

// findKinds loads what cfg names and finds the kinds in it.
func findKinds(ctx context.Context, cfg Config) (*selection, error) {
	dir, err := filepath.Abs(cfg.Dir)
	if err != nil {
		return nil, fmt.Errorf("finding the working directory: %w", err)
	}
	var usageProblems Problems
	out, err := findOutput(dir, cfg, &usageProblems)
	if err != nil {
		return nil, err
	}
	l := newLoader(dir, cfg.Env, out)
	if len(cfg.Args) == 0 {
		return nil, adviseArguments(ctx, l, out, cfg.Origin)
	}
	args := parseArguments(cfg.Args, cfg.Origin, &usageProblems)
	s, err := selectKinds(ctx, l, out, args)
	if err != nil {
		return nil, err
	}
	s.problems = append(usageProblems, s.problems...)
	if len(s.kinds) == 0 && len(s.problems) == 0 {
		s.problems.add(cfg.Origin, "every kind is skipped, so there is nothing to generate; name another package or kind")
	}
	return s, nil
}
