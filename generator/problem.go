package generator

import (
	"cmp"
	"errors"
	"fmt"
	"go/scanner"
	"go/token"
	"slices"
	"strings"
)

// A Problem is one fault in the input.
type Problem struct {
	// Pos is where the fault is. It is zero for a fault in a command line
	// whose origin is unknown.
	Pos token.Position
	// Message gives the cause and the remedy.
	Message string
}

// String formats the problem as a compiler would: "file:line:column: message".
func (p Problem) String() string {
	if p.Pos.Filename == "" {
		return p.Message
	}
	return p.Pos.String() + ": " + p.Message
}

// Problems is every fault that one run found.
type Problems []Problem //nolint:errname // It is a list first, and an error second.

// Error gives one problem a line.
func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

func (ps *Problems) add(pos token.Position, format string, args ...any) {
	*ps = append(*ps, Problem{Pos: pos, Message: fmt.Sprintf(format, args...)})
}

// addSyntax records why a file could not be parsed. Only the first syntax
// error is kept, since the rest tend to follow from it.
func (ps *Problems) addSyntax(file string, err error) {
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		ps.add(list[0].Pos, "%s; fix the syntax of this file", list[0].Msg)
		return
	}
	ps.add(token.Position{Filename: file}, "%v", err)
}

// forDisplay drops repeats, makes the paths below root relative to dir, and sorts by position.
func (ps Problems) forDisplay(dir, root string) Problems {
	var tidied Problems
	seen := map[Problem]bool{}
	for _, p := range ps {
		if seen[p] {
			continue
		}
		seen[p] = true
		if within(root, p.Pos.Filename) {
			p.Pos.Filename = relative(dir, p.Pos.Filename)
		}
		tidied = append(tidied, p)
	}
	slices.SortStableFunc(tidied, func(a, b Problem) int {
		return cmp.Or(strings.Compare(a.Pos.Filename, b.Pos.Filename), a.Pos.Line-b.Pos.Line)
	})
	return tidied
}
