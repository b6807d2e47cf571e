// Package vet finds mistakes in operators that use opsgen.
//
// [Analyzers] can be loaded by any driver of go/analysis, such as golangci-lint.
// [Check] is the driver behind opsgen vet.
package vet

import (
	"fmt"
	"go/ast"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/opsgen/opsgen/generator/internal/code"
)

// Analyzers returns every analyzer of this package.
func Analyzers() []*analysis.Analyzer {
	return []*analysis.Analyzer{ReconcileContext, StockBuilder, LostZero}
}

// report passes a finding on, unless it is in code that is not the operator's or that opts out.
func report(pass *analysis.Pass, at code.Node, fixes []analysis.SuggestedFix, format string, args ...any) {
	if strings.HasSuffix(at.Position().Filename, "_test.go") || ast.IsGenerated(at.File()) || at.Ignored() {
		return
	}
	pass.Report(analysis.Diagnostic{Pos: at.Pos(), End: at.End(), Message: fmt.Sprintf(format, args...), SuggestedFixes: fixes})
}
