package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"go/token"
	"io"
	"os"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/opsgen/opsgen/generator"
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
	os.Exit(run(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}

// A command is a parsed command line.
type command struct {
	config               generator.Config
	check, list, version bool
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

// flags binds the flags to cmd. The manual in doc.go describes them.
func (cmd *command) flags() *flag.FlagSet {
	flags := flag.NewFlagSet("opsgen", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&cmd.config.Output, "output", generator.DefaultOutput, "")
	flags.StringVar(&cmd.config.Package, "package", "", "")
	flags.StringVar(&cmd.config.Header, "header", "", "")
	flags.StringVar(&cmd.config.Year, "year", "", "")
	flags.BoolVar(&cmd.check, "check", false, "")
	flags.BoolVar(&cmd.list, "list", false, "")
	flags.BoolVar(&cmd.version, "version", false, "")
	return flags
}

func parse(args []string) (command, error) {
	// The go command is most of a run, and is too short-lived to gain from collecting garbage early.
	cmd := command{config: generator.Config{Env: append(os.Environ(), "GOGC=400")}}
	flags := cmd.flags()

	// Flags may follow arguments, so that -check can be appended to a command.
	for {
		if err := flags.Parse(args); err != nil {
			return cmd, err
		}
		if flags.NArg() == 0 {
			break
		}
		cmd.config.Args, args = append(cmd.config.Args, flags.Arg(0)), flags.Args()[1:]
	}
	if cmd.check && cmd.list {
		return cmd, errors.New("-check and -list cannot be combined")
	}
	if strings.Trim(cmd.config.Year, "0123456789-, ") != "" {
		return cmd, fmt.Errorf("-year %q is not a year or a range of years", cmd.config.Year)
	}
	// go generate says which line it is running.
	if line, err := strconv.Atoi(os.Getenv("GOLINE")); err == nil {
		cmd.config.Origin = token.Position{Filename: os.Getenv("GOFILE"), Line: line, Column: 1}
	}
	return cmd, nil
}

func (cmd command) execute(ctx context.Context, stdout io.Writer) error {
	switch {
	case cmd.version:
		info, ok := debug.ReadBuildInfo()
		if !ok {
			return errors.New("this binary carries no version")
		}
		fmt.Fprintln(stdout, "opsgen", info.Main.Version, info.GoVersion)
		return nil
	case cmd.list:
		kinds, err := generator.List(ctx, cmd.config)
		for _, kind := range kinds {
			fmt.Fprintln(stdout, kind)
		}
		return err
	}
	file, err := generator.Generate(ctx, cmd.config)
	if err != nil {
		return err
	}
	if cmd.check {
		return check(file, stdout)
	}
	return save(file)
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
