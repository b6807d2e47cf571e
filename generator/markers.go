package generator

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"sigs.k8s.io/controller-tools/pkg/markers"
)

const (
	rootMarker         = "kubebuilder:object:root"
	statusMarker       = "kubebuilder:subresource:status"
	scaleMarker        = "kubebuilder:subresource:scale"
	resourceMarker     = "kubebuilder:resource"
	printColumnMarker  = "kubebuilder:printcolumn"
	skipVersionMarker  = "kubebuilder:skipversion"
	applyPackageMarker = "kubebuilder:ac:output:package"
)

// registry defines the markers that opsgen reads, so that they are looked up
// and parsed exactly as controller-gen does it.
var registry = newRegistry()

// A typeMarker is the parsed value of one of kubebuilder's markers on a type.
//
// controller-tools has types for these too, in a package that would link most
// of apimachinery into the generator and slow its start.
type typeMarker interface{ applyTo(*marks) }

type (
	objectRoot        bool
	statusSubresource struct{}
	scaleSubresource  struct {
		SpecPath     string  `marker:"specpath"`
		StatusPath   string  `marker:"statuspath"`
		SelectorPath *string `marker:"selectorpath"`
	}
	resourceNames struct {
		Path       string   `marker:",optional"`
		ShortName  []string `marker:",optional"`
		Categories []string `marker:",optional"`
		Singular   string   `marker:",optional"`
		Scope      string   `marker:",optional"`
	}
	printColumn struct{} // Only its presence matters.
	skipVersion struct{}

	// applyOutput marks a package. It is the folder of its apply configurations.
	applyOutput string
)

func newRegistry() *markers.Registry {
	r := &markers.Registry{}
	define := func(name string, target markers.TargetType, value any) {
		if err := r.Define(name, target, value); err != nil {
			panic(fmt.Sprintf("the type of marker +%s is invalid, which is a bug in opsgen: %v", name, err))
		}
	}
	for name, value := range map[string]typeMarker{
		rootMarker:        objectRoot(false),
		statusMarker:      statusSubresource{},
		scaleMarker:       scaleSubresource{},
		resourceMarker:    resourceNames{},
		printColumnMarker: printColumn{},
		skipVersionMarker: skipVersion{},
	} {
		define(name, markers.DescribesType, value)
	}
	for name, value := range optionTypes {
		define(optionPrefix+name, markers.DescribesType, value)
	}
	define(applyPackageMarker, markers.DescribesPackage, applyOutput(""))
	return r
}

func (v objectRoot) applyTo(m *marks) { m.root = bool(v) }

func (statusSubresource) applyTo(m *marks) { m.crd, m.status = true, true }

func (v scaleSubresource) applyTo(m *marks) { m.crd, m.scale, m.replicasPath = true, true, v.SpecPath }

func (v resourceNames) applyTo(m *marks) {
	m.crd = true
	if v.Path != "" {
		m.resource = v.Path
	}
}

func (printColumn) applyTo(m *marks) { m.crd = true }

func (skipVersion) applyTo(m *marks) { m.skipVersion = true }

// parseMarker returns the value of a marker, given the text after its "+". The
// value is nil if the registry lacks the marker.
//
// A fault in a marker with named arguments is no error, and the value has the
// arguments before the fault. It may be an argument that a newer controller-gen
// knows, and if it is not, controller-gen reports it.
func parseMarker(text string, target markers.TargetType) (any, error) {
	def := registry.Lookup("+"+text, target)
	if def == nil {
		return nil, nil
	}
	kind := def.Output.Kind()
	if kind == reflect.Bool && text == def.Name {
		text += "=true"
	}
	value, err := def.Parse("+" + text)
	switch {
	case err == nil || kind == reflect.Struct:
		return value, nil
	case kind == reflect.Bool:
		return nil, errors.New("the value is neither true nor false; write =true or =false")
	default:
		return nil, errors.New("the value is missing or malformed; write = and one word or quoted string")
	}
}

// misspeltMarker returns the marker that name nearly is, or "". It considers
// only those whose loss would silently change what a client can do.
func misspeltMarker(name string) string {
	known := []string{
		rootMarker, statusMarker, scaleMarker + ":specpath", scaleMarker + ":statuspath", scaleMarker + ":selectorpath",
		skipVersionMarker, clientTag, clientTag + ":noStatus",
	}
	for _, option := range optionNames {
		known = append(known, optionPrefix+option)
	}
	// Most markers differ from these in length by more than a typo would, and that is cheap to see.
	known = slices.DeleteFunc(known, func(k string) bool { return max(len(k)-len(name), len(name)-len(k)) > maxTypos })
	if guess := nearest(name, known); guess != name {
		return guess
	}
	return ""
}
