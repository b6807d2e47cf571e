package generator

import (
	"go/scanner"
	"go/token"
	"os"
	"regexp"
	"strings"
)

// readHeader returns the comments to put above the output. The year never comes
// from the clock, or every checked-in output would go stale on New Year's Day.
func readHeader(dir string, cfg Config, problems *Problems) string {
	if cfg.Header == "" {
		return ""
	}
	filename := absolute(dir, cfg.Header)
	src, err := os.ReadFile(filename)
	if err != nil {
		problems.add(cfg.Origin, "cannot read the header: %v; give -header a path relative to where opsgen runs", err)
		return ""
	}

	text := strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(string(src))

	var s scanner.Scanner
	lines := token.NewFileSet().AddFile(filename, -1, len(text))
	s.Init(lines, []byte(text), func(pos token.Position, message string) {
		if s.ErrorCount == 0 {
			problems.add(pos, "%s; the header must be Go comments in UTF-8", message)
		}
	}, 0)
	if pos, tok, _ := s.Scan(); tok != token.EOF && s.ErrorCount == 0 {
		problems.add(lines.Position(pos), "the header has text outside a comment; put it between /* and */, or start each line with //")
	}

	year := ""
	if cfg.Year != "" {
		year = "${1}" + cfg.Year
	}
	return strings.TrimSpace(regexp.MustCompile(`( ?)\bYEAR\b`).ReplaceAllString(text, year))
}
