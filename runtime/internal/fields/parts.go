package fields

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/opsgen/opsgen/runtime/window"
)

// Object is a typed or unstructured API object.
type Object interface {
	metav1.Object
	runtime.Object
}

func root(obj Object) (*shape, reflect.Value) {
	v := reflect.ValueOf(obj).Elem()
	if u, ok := obj.(runtime.Unstructured); ok {
		v = reflect.ValueOf(u.UnstructuredContent())
	}
	return shapeOf(v.Type()), v
}

// SectionOf returns the section of a top-level field: none for apiVersion and kind.
func SectionOf(name string) window.Sections {
	switch name {
	case "apiVersion", "kind":
		return 0
	case "metadata":
		return window.Metadata
	case "status":
		return window.Status
	}
	return window.Spec
}

// Bookkeeping lists the metadata that moves with a write but is not a change.
var Bookkeeping = []string{"resourceVersion", "generation", "managedFields"}

// Changed returns the sections in which two objects of one Go type differ.
func Changed(a, b Object) window.Sections { return changedAmong(a, b, ^window.Sections(0)) }

// Differ reports whether two objects of one Go type differ in any of the
// sections. It does not look at the others.
func Differ(a, b Object, sections window.Sections) bool { return changedAmong(a, b, sections) != 0 }

func changedAmong(a, b Object, sections window.Sections) window.Sections {
	d := differ{sections: sections, sectionsOnly: true}
	d.roots(a, b)
	return d.Changed
}

// Part is a piece of a typed object that a caller edits as a unit: a top-level
// field, or the labels, annotations, finalizers or owner references.
type Part struct {
	Name    string
	Section window.Sections
	field   field
}

// Parts lists the parts of a typed object.
func Parts(obj Object) []Part {
	s, _ := root(obj)
	parts := make([]Part, 0, 8)
	for _, top := range s.fields {
		switch section := SectionOf(top.name); section {
		case window.Spec, window.Status:
			parts = append(parts, Part{top.name, section, top})
		case window.Metadata:
			for _, name := range [...]string{"labels", "annotations", "finalizers", "ownerReferences"} {
				f := *top.field(name)
				f.index = slices.Concat(top.index, f.index)
				parts = append(parts, Part{name, section, f})
			}
		}
	}
	return parts
}

func (p *Part) in(obj Object) reflect.Value { return p.field.get(reflect.ValueOf(obj).Elem()) }

// Equal reports whether the part would be stored alike for a and b.
func (p *Part) Equal(a, b Object) bool { return p.field.same(p.in(a), p.in(b)) }

// Copy sets the part in dst to share src's.
func (p *Part) Copy(dst, src Object) { p.field.settable(reflect.ValueOf(dst).Elem()).Set(p.in(src)) }
