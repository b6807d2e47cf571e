package main

import (
	"context"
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

// A generateCommand is a parsed command line that has no subcommand.
type generateCommand struct {
	config               generator.Config
	check, list, version bool
}

func (cmd *generateCommand) flags() *flag.FlagSet {
	flags := newFlagSet()
	flags.StringVar(&cmd.config.Output, "output", generator.DefaultOutput, "")
	flags.StringVar(&cmd.config.Package, "package", "", "")
	flags.StringVar(&cmd.config.Header, "header", "", "")
	flags.StringVar(&cmd.config.Year, "year", "", "")
	flags.BoolVar(&cmd.check, "check", false, "")
	flags.BoolVar(&cmd.list, "list", false, "")
	flags.BoolVar(&cmd.version, "version", false, "")
	return flags
}

func parseGenerate(args []string) (generateCommand, error) {
	// The go command is most of a run, and is too short-lived to gain from collecting garbage early.
	cmd := generateCommand{config: generator.Config{Env: append(os.Environ(), "GOGC=400")}}
	var err error
	if cmd.config.Args, err = parseFlags(cmd.flags(), args); err != nil {
		return cmd, err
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

func (cmd generateCommand) execute(ctx context.Context, stdout io.Writer) error {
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
