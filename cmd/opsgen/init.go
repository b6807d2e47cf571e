package main

import (
	"context"
	"flag"
	"fmt"
	"io"

	"github.com/opsgen/opsgen/generator/adopt"
)

// An initCommand is a parsed opsgen init.
type initCommand struct {
	config adopt.Config
	diff   bool
}

func (cmd *initCommand) flags() *flag.FlagSet {
	flags := newFlagSet()
	flags.BoolVar(&cmd.diff, "diff", false, "")
	flags.StringVar(&cmd.config.Ops, "ops", "", "")
	return flags
}

func parseInit(args []string) (initCommand, error) {
	var cmd initCommand
	rest, err := parseFlags(cmd.flags(), args)
	if err == nil && len(rest) > 0 {
		err = fmt.Errorf("init adopts the whole module that it is run in, and takes no argument such as %q", rest[0])
	}
	return cmd, err
}

func (cmd initCommand) execute(ctx context.Context, stdout io.Writer) error {
	plan, err := adopt.Prepare(ctx, cmd.config)
	if err != nil {
		return err
	}
	if cmd.diff {
		if err := plan.Diff(stdout); err != nil {
			return err
		}
		_, err = fmt.Fprintf(stdout, "\n%s\n\nNo file was written.\n", plan.Report)
		return err
	}
	if err := plan.Write(); err != nil {
		return err
	}
	_, err = fmt.Fprintln(stdout, plan.Report)
	return err
}
