package generator

import (
	"bytes"
	"go/build"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	directive  = regexp.MustCompile(`^//go:generate\s(?:.*[\s/])?opsgen(?:@\S+)?(\s.*)`)
	outputFlag = regexp.MustCompile(`\s--?output[=\s]+(\S+)`)
	readOnly   = regexp.MustCompile(`\s--?(check|list|version|help)\b`)
)

// checkDirectives reports each further go:generate line in dir that writes the
// output, since the last one to run would silently undo the others.
func (o *output) checkDirectives(dir string, problems *Problems) {
	entries, _ := os.ReadDir(dir) // Listing the packages reports a folder that cannot be read.
	var first token.Position
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		if built, _ := build.Default.MatchFile(dir, entry.Name()); !built || name == o.file {
			continue
		}
		src, _ := os.ReadFile(name)
		for i, line := range bytes.Split(src, []byte("\n")) {
			match := directive.FindSubmatch(line)
			if match == nil || readOnly.Match(match[1]) {
				continue
			}
			target := DefaultOutput
			if flag := outputFlag.FindSubmatch(match[1]); flag != nil {
				target = strings.Trim(string(flag[1]), `"`)
			}
			switch at := (token.Position{Filename: name, Line: i + 1, Column: 1}); {
			case absolute(dir, target) != o.file:
			case first.IsValid():
				problems.add(at, "this directive would overwrite the output of the one at %s:%d; put all arguments on one line, or give one of them -output",
					filepath.Base(first.Filename), first.Line)
			default:
				first = at
			}
		}
	}
}
