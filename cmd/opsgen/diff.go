package main

import (
	"fmt"
	"strings"

	"github.com/google/go-cmp/cmp"
)

// lineDiff returns the lines that differ, in hunks headed by their line number
// in before. cmp.Diff would choose for itself, and often splits lines into bytes.
func lineDiff(before, after string) string {
	r := &lineReporter{}
	cmp.Equal(strings.Split(before, "\n"), strings.Split(after, "\n"), cmp.Reporter(r))
	r.endHunk()
	return r.out.String()
}

// A lineReporter collects the steps of go-cmp's comparison of two lists of lines.
type lineReporter struct {
	out, removed, added strings.Builder

	step        cmp.PathStep
	line, start int // lines passed so far, and before the open hunk
}

func (r *lineReporter) PushStep(step cmp.PathStep) { r.step = step }

func (r *lineReporter) PopStep() {}

func (r *lineReporter) Report(result cmp.Result) {
	before, after := r.step.Values()
	if before.IsValid() {
		r.line++
	}
	if result.Equal() {
		r.endHunk()
		return
	}
	if before.IsValid() {
		fmt.Fprintf(&r.removed, "-%s\n", before)
	}
	if after.IsValid() {
		fmt.Fprintf(&r.added, "+%s\n", after)
	}
}

func (r *lineReporter) endHunk() {
	if r.removed.Len()+r.added.Len() > 0 {
		fmt.Fprintf(&r.out, "@@ line %d @@\n%s%s", r.start+1, &r.removed, &r.added)
	}
	r.removed.Reset()
	r.added.Reset()
	r.start = r.line
}
