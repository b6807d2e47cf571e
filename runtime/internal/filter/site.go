package filter

import (
	"go/token"
	"runtime"
	"strings"
)

// Site is the stack of a write. Taking one is cheap; most are never looked at.
type Site [20]uintptr

// Here returns the site of the current write.
func Here() (site Site) {
	runtime.Callers(2, site[:])
	return site
}

const (
	runtimePackages = "github.com/opsgen/opsgen/runtime/"
	writePackage    = runtimePackages + "write."
)

// Position returns where the user's code made the write: the first frame that
// is not opsgen's runtime, a generated client or controller-runtime.
func (s Site) Position() token.Position {
	frames := runtime.CallersFrames(s[:])
	var method string // of package write, which a generated method of the same name calls
	for {
		frame, more := frames.Next()
		name := frame.Function
		switch {
		case more && (strings.HasPrefix(name, writePackage) || strings.HasPrefix(name, runtimePackages+"internal/")):
			method = name[strings.LastIndexByte(name, '.'):]
		case more && (strings.HasSuffix(name, "Client"+method) || strings.HasPrefix(name, "sigs.k8s.io/controller-runtime/")):
			method = "."
		default:
			return token.Position{Filename: frame.File, Line: frame.Line}
		}
	}
}
