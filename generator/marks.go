package generator

import (
	"go/ast"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/markers"
)

// marks are what the comments above a type say about it.
type marks struct {
	root         bool   // +kubebuilder:object:root
	crd          bool   // it has a marker that implies that controller-gen writes its CRD
	status       bool   // +kubebuilder:subresource:status
	scale        bool   // +kubebuilder:subresource:scale
	replicasPath string // that marker's specpath
	skipVersion  bool   // +kubebuilder:skipversion
	resource     string // its plural in URLs, if stated
	options      options

	// These come from the tags of Kubernetes' own code generators.
	deepCopy    bool // deepcopy-gen makes it a runtime.Object
	subresource bool // +k8s:isSubresource
	client      clientTags
}

func readMarks(d *decl, problems *Problems) marks {
	var m marks
	var lines []string
	for _, comment := range d.comments {
		text, ok := markerText(comment)
		if !ok {
			continue
		}
		lines = append(lines, text)
		known, err := m.add(text)
		if err != nil {
			problems.add(d.file.position(comment), "marker +%s: %v", text, err)
		}
		// A typo in someone else's package cannot be fixed, and their CRDs reflect it.
		if !known && d.file.pkg.editable {
			if guess := misspeltMarker(markerName(text)); guess != "" {
				problems.add(d.file.position(comment), "unknown marker +%s; did you mean +%s?", markerName(text), guess)
			}
		}
	}
	m.crd = m.crd || m.root
	m.addTags(lines)
	return m
}

// add records one marker, and reports whether it is opsgen's or in the registry.
func (m *marks) add(text string) (known bool, err error) {
	if setting, ok := strings.CutPrefix(text, optionPrefix); ok {
		return true, m.options.set(setting)
	}
	value, err := parseMarker(text, markers.DescribesType)
	if err != nil {
		return true, err
	}
	marker, known := value.(typeMarker)
	if known {
		marker.applyTo(m)
	}
	return known, nil
}

// markerText returns what follows the "+" of a marker comment.
func markerText(c *ast.Comment) (string, bool) {
	return strings.CutPrefix(strings.TrimSpace(strings.TrimPrefix(c.Text, "//")), "+")
}

// markerName returns what comes before the value, which may follow "=" or ":=".
func markerName(text string) string {
	name, _, hasValue := strings.Cut(text, "=")
	if hasValue {
		return strings.TrimSuffix(name, ":")
	}
	return name
}

// checkStrayMarkers reports opsgen's markers that belong to no type, and so would do nothing.
func checkStrayMarkers(p *pkg, problems *Problems) {
	attached := map[*ast.Comment]bool{}
	for _, d := range p.decls {
		for _, c := range d.comments {
			attached[c] = true
		}
	}
	p.eachMarker(optionPrefix, func(f *file, c *ast.Comment, text string) {
		if !attached[c] {
			problems.add(f.position(c), "marker +%s belongs to no type; move it into a kind's doc comment, or the block just above that", text)
		}
	})
}

// eachMarker visits the markers anywhere in p that start with prefix.
func (p *pkg) eachMarker(prefix string, visit func(f *file, c *ast.Comment, text string)) {
	for _, f := range p.files {
		for _, group := range f.syntax.Comments {
			for _, c := range group.List {
				if text, ok := markerText(c); ok && strings.HasPrefix(text, prefix) {
					visit(f, c, text)
				}
			}
		}
	}
}
