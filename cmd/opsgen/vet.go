package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/opsgen/opsgen/generator/vet"
)

// A vetCommand is a parsed opsgen vet.
type vetCommand struct {
	patterns []string
	fix      bool
}

func (cmd *vetCommand) flags() *flag.FlagSet {
	flags := newFlagSet()
	flags.BoolVar(&cmd.fix, "fix", false, "")
	return flags
}

func parseVet(args []string) (vetCommand, error) {
	var cmd vetCommand
	var err error
	if cmd.patterns, err = parseFlags(cmd.flags(), args); len(cmd.patterns) == 0 {
		cmd.patterns = []string{"./..."}
	}
	return cmd, err
}

func (cmd vetCommand) execute(ctx context.Context, stdout io.Writer) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	findings, err := vet.Check(ctx, dir, cmd.patterns...)
	if err != nil {
		return err
	}
	if cmd.fix {
		if err := vet.Fix(findings); err != nil {
			return err
		}
	}
	remaining := 0
	for _, finding := range findings {
		if name, err := filepath.Rel(dir, finding.Pos.Filename); err == nil {
			finding.Pos.Filename = name
		}
		label := finding.Analyzer
		switch {
		case finding.Fixable() && cmd.fix:
			fmt.Fprintf(stdout, "%s: fixed (%s)\n", finding.Pos, label)
			continue
		case finding.Fixable():
			label += "; -fix corrects it"
		}
		fmt.Fprintf(stdout, "%s: %s (%s)\n", finding.Pos, finding.Message, label)
		remaining++
	}
	if remaining > 0 {
		return fmt.Errorf("vet found %d to correct", remaining)
	}
	return nil
}

// calledByGoVet reports whether args are those that go vet gives to its -vettool.
func calledByGoVet(args []string) bool {
	return len(args) > 0 && (args[0] == "-V=full" || args[0] == "-flags" || strings.HasSuffix(args[len(args)-1], "vet.cfg"))
}
