package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/opsgen/opsgen/generator"
	"github.com/opsgen/opsgen/generator/vet"
)

// The package's doc comment is also what -help prints.
//
//go:embed doc.go
var doc string

const (
	exitFailed = 1
	exitUsage  = 2
)

func main() {
	if calledByGoVet(os.Args[1:]) {
		unitchecker.Main(vet.Analyzers()...)
	}
	os.Exit(run(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}

// A command is a parsed command line.
type command interface {
	execute(ctx context.Context, stdout io.Writer) error
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	cmd, err := parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		manual, _, _ := strings.Cut(strings.TrimPrefix(doc, "/*"), "*/")
		fmt.Fprintln(stdout, strings.TrimSpace(manual))
		return 0
	case err != nil:
		fmt.Fprintf(stderr, "opsgen: %v; see opsgen -help\n", err)
		return exitUsage
	}
	if err := cmd.execute(ctx, stdout); err != nil {
		report(stderr, err)
		return exitFailed
	}
	return 0
}

func parse(args []string) (command, error) {
	switch {
	case len(args) > 0 && args[0] == "init":
		return parseInit(args[1:])
	case len(args) > 0 && args[0] == "vet":
		return parseVet(args[1:])
	}
	return parseGenerate(args)
}

// newFlagSet returns flags that print nothing. The manual in doc.go describes them.
func newFlagSet() *flag.FlagSet {
	flags := flag.NewFlagSet("opsgen", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return flags
}

// parseFlags returns the arguments. Flags may follow them, so that -check can be appended to a command.
func parseFlags(flags *flag.FlagSet, words []string) ([]string, error) {
	var args []string
	for {
		if err := flags.Parse(words); err != nil || flags.NArg() == 0 {
			return args, err
		}
		args, words = append(args, flags.Arg(0)), flags.Args()[1:]
	}
}

// report starts each line with a position where there is one, for editors to follow.
func report(stderr io.Writer, err error) {
	problems, ok := errors.AsType[generator.Problems](err)
	if !ok {
		problems = generator.Problems{{Message: strings.TrimSpace(err.Error())}}
	}
	for _, p := range problems {
		if p.Pos.Filename == "" {
			fmt.Fprint(stderr, "opsgen: ")
		}
		fmt.Fprintln(stderr, p)
	}
}
