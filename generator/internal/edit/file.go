// Package edit changes Go source as text, so that comments and layout stay as they are.
package edit

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/format"
	"go/token"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/opsgen/opsgen/generator/internal/code"
	"github.com/opsgen/opsgen/internal/files"
)

// A File collects edits to one Go file.
type File struct {
	node     code.Node
	reserved map[string]bool
	edits    []analysis.TextEdit
	added    map[string]string // the names of new imports, by path
}

// NewFile starts to edit the file that holds n. No import will get a reserved name.
func NewFile(n code.Node, reserved map[string]bool) *File {
	return &File{node: code.Enclosing[*ast.File](n), reserved: reserved, added: map[string]string{}}
}

// Replace puts text in place of the source from pos to end.
func (f *File) Replace(pos, end token.Pos, text string) {
	f.edits = append(f.edits, analysis.TextEdit{Pos: pos, End: end, NewText: []byte(text)})
}

// Insert puts text at pos, after whatever was inserted there before.
func (f *File) Insert(pos token.Pos, text string) { f.Replace(pos, pos, text) }

// Edits returns the edits so far, with those that bring the imports up to date.
func (f *File) Edits() []analysis.TextEdit {
	return slices.Concat(f.addImports(), f.removeImports(), f.edits)
}

// Apply returns src with the edits made. The result keeps src's line endings and
// byte order mark, and is formatted only if src was.
func (f *File) Apply(src []byte) ([]byte, error) {
	file := f.node.Pkg.Fset.File(f.node.Pos())
	if file.Size() != len(src) {
		return nil, fmt.Errorf("%s changed while opsgen was reading it; run the command again", file.Name())
	}
	edits := f.Edits()
	slices.SortStableFunc(edits, func(a, b analysis.TextEdit) int {
		return cmp.Or(cmp.Compare(a.Pos, b.Pos), cmp.Compare(a.End, b.End))
	})
	// Two fixes may make the same replacement, or add the same import.
	edits = slices.CompactFunc(edits, func(a, b analysis.TextEdit) bool {
		same := a.Pos == b.Pos && a.End == b.End && bytes.Equal(a.NewText, b.NewText)
		return same && (a.Pos < a.End || a.Pos < f.endOfImports())
	})
	var edited []byte
	done := 0
	for _, edit := range edits {
		if file.Offset(edit.Pos) < done {
			return nil, fmt.Errorf("%s: two edits overlap; put %s above this line and change it by hand", file.Position(edit.Pos), code.IgnoreComment)
		}
		edited = append(edited, src[done:file.Offset(edit.Pos)]...)
		edited = append(edited, files.WithLineEndingsOf(src, edit.NewText)...)
		done = file.Offset(edit.End)
	}
	edited = append(edited, src[done:]...)

	if formatted, err := format.Source(files.Plain(src)); err != nil || !bytes.Equal(formatted, files.Plain(src)) {
		return edited, nil //nolint:nilerr // The compiler has the last word on syntax.
	}
	formatted, err := format.Source(files.Plain(edited))
	if err != nil {
		return nil, fmt.Errorf("%s does not parse once edited: %w", file.Name(), err)
	}
	return files.InStyleOf(src, formatted), nil
}
