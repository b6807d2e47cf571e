package adopt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/opsgen/opsgen/generator/internal/code"
)

// A Report tells the user about a plan.
type Report struct {
	// Changed is what the plan does.
	Changed []Note
	// Left is what it leaves alone, and why.
	Left []Note
	// Needed is what the user must do, such as granting an RBAC verb.
	Needed []Note
}

// A Note is one line of a report.
type Note struct {
	// File is relative to the module's root. Line is that before the change, or
	// zero for the whole file.
	File    string
	Line    int
	Message string
}

// String formats the note as a compiler would, for editors to follow.
func (n Note) String() string {
	if n.Line == 0 {
		return n.File + ": " + n.Message
	}
	return fmt.Sprintf("%s:%d: %s", n.File, n.Line, n.Message)
}

// String gives each list under its heading.
func (r Report) String() string {
	var sections []string
	section := func(heading string, notes []Note) {
		if len(notes) == 0 {
			return
		}
		lines := []string{heading}
		for _, note := range notes {
			lines = append(lines, "  "+note.String())
		}
		sections = append(sections, strings.Join(lines, "\n"))
	}
	if len(r.Changed) == 0 {
		sections = append(sections, "Nothing to change.")
	}
	section("Changes:", r.Changed)
	section("Left alone:", r.Left)
	section("For you to do:", r.Needed)
	return strings.Join(sections, "\n\n")
}

func (r *Report) sort() {
	for _, notes := range []*[]Note{&r.Changed, &r.Left, &r.Needed} {
		slices.SortFunc(*notes, func(a, b Note) int {
			return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
		})
		*notes = slices.Compact(*notes)
	}
}

func (a *adoption) noteAt(n code.Node, format string, args ...any) Note {
	position := n.Position()
	return Note{File: a.relative(position.Filename), Line: position.Line, Message: fmt.Sprintf(format, args...)}
}

func (a *adoption) changed(n code.Node, format string, args ...any) {
	a.report.Changed = append(a.report.Changed, a.noteAt(n, format, args...))
}

func (a *adoption) changedFile(path, format string, args ...any) {
	a.report.Changed = append(a.report.Changed, Note{File: a.relative(path), Message: fmt.Sprintf(format, args...)})
}

func (a *adoption) left(n code.Node, what, why string) {
	a.report.Left = append(a.report.Left, a.noteAt(n, "%s: %s", what, why))
}

// place returns the file and line of n.
func (a *adoption) place(n code.Node) string {
	position := n.Position()
	return fmt.Sprintf("%s:%d", a.relative(position.Filename), position.Line)
}

func (a *adoption) needed(file, format string, args ...any) {
	a.report.Needed = append(a.report.Needed, Note{File: file, Message: fmt.Sprintf(format, args...)})
}
