package write

import (
	"runtime"
	"strings"

	"github.com/opsgen/opsgen/runtime/window"
)

const thisPackage = "github.com/opsgen/opsgen/runtime/write."

// callSite returns where the user's code made the current write: the first frame
// that is not this package, a generated client or controller-runtime.
func callSite() *window.Site {
	var pcs [48]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs[:])])
	var entry string // the function of this package that was called
	for {
		frame, more := frames.Next()
		name, ours := strings.CutPrefix(frame.Function, thisPackage)
		switch {
		case ours && more:
			entry = strings.TrimSuffix(name, "[...]")
		case more && (strings.HasSuffix(name, "Client."+entry) || strings.HasPrefix(name, "sigs.k8s.io/controller-runtime/")):
			entry = ""
		default:
			return &window.Site{File: frame.File, Line: frame.Line}
		}
	}
}
