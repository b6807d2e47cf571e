package generator

import (
	"go/ast"
	"slices"
	"strings"

	"k8s.io/gengo/v2/codetags"
)

const (
	rootMarker         = "kubebuilder:object:root"
	statusMarker       = "kubebuilder:subresource:status"
	scaleMarker        = "kubebuilder:subresource:scale"
	resourceMarker     = "kubebuilder:resource"
	skipVersionMarker  = "kubebuilder:skipversion"
	applyPackageMarker = "kubebuilder:ac:output:package"
	clientTag          = "genclient"
)

// crdMarkers begin the markers that only make sense on a type whose CRD controller-gen writes.
var crdMarkers = []string{resourceMarker, "kubebuilder:subresource:", "kubebuilder:printcolumn"}

// marks are what the comments above a type say about it.
type marks struct {
	root         bool   // +kubebuilder:object:root
	crd          bool   // controller-gen writes its CRD
	status       bool   // +kubebuilder:subresource:status
	skipVersion  bool   // +kubebuilder:skipversion
	deepCopy     bool   // deepcopy-gen makes it a runtime.Object
	resource     string // its plural in URLs, if stated
	replicasPath string
	client       clientTags
	options      options
}

// resourceArguments are those of +kubebuilder:resource. controller-tools has
// this type too, in a package that would link in most of apimachinery.
type resourceArguments struct {
	Path       string   `marker:",optional"`
	ShortName  []string `marker:",optional"`
	Categories []string `marker:",optional"`
	Singular   string   `marker:",optional"`
	Scope      string   `marker:",optional"`
}

type scaleArguments struct {
	SpecPath     string  `marker:"specpath"`
	StatusPath   string  `marker:"statuspath"`
	SelectorPath *string `marker:"selectorpath"`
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
		name, _, _ := strings.Cut(text, "=")
		name = strings.TrimSuffix(name, ":")
		m.crd = m.crd || slices.ContainsFunc(crdMarkers, func(prefix string) bool { return strings.HasPrefix(name, prefix) })

		var err error
		switch {
		case strings.HasPrefix(text, optionPrefix):
			err = m.options.set(strings.TrimPrefix(text, optionPrefix))
		case name == rootMarker:
			var root toggle
			root, err = parseToggle(name, text)
			m.root = root == on
		case name == statusMarker:
			m.status = true
		case name == skipVersionMarker:
			m.skipVersion = true
		case strings.HasPrefix(name, resourceMarker+":"):
			// This only refines the plural, so its faults are left for controller-gen to report.
			if args, _ := parseMarker[resourceArguments](resourceMarker, text); args.Path != "" {
				m.resource = args.Path
			}
		case strings.HasPrefix(name, scaleMarker+":"):
			args, _ := parseMarker[scaleArguments](scaleMarker, text)
			m.replicasPath = args.SpecPath
		case d.file.pkg.editable:
			// A typo in someone else's package cannot be fixed, and their CRDs reflect it.
			if guess := misspeltMarker(name); guess != "" {
				problems.add(d.file.position(comment), "unknown marker +%s; did you mean +%s?", name, guess)
			}
		}
		if err != nil {
			problems.add(d.file.position(comment), "marker +%s: %v", text, err)
		}
	}

	tags := codetags.Extract("", lines)
	m.crd = m.crd || m.root
	m.client = readClientTags(tags)
	m.deepCopy = slices.Contains(tagValues(tags["k8s:deepcopy-gen:interfaces"]), "k8s.io/apimachinery/pkg/runtime.Object")
	if names := tagValues(tags["resourceName"]); m.resource == "" && len(names) > 0 {
		m.resource = names[0]
	}
	return m
}

// markerText returns what follows the "+" of a marker comment.
func markerText(c *ast.Comment) (string, bool) {
	return strings.CutPrefix(strings.TrimSpace(strings.TrimPrefix(c.Text, "//")), "+")
}

// misspeltMarker returns the marker that name nearly is, or "".
func misspeltMarker(name string) string {
	known := []string{rootMarker, statusMarker, skipVersionMarker, clientTag, clientTag + ":noStatus"}
	for _, option := range optionNames {
		known = append(known, optionPrefix+option)
	}
	// Nearly all markers differ from these in length by more than a typo would.
	known = slices.DeleteFunc(known, func(k string) bool { return max(len(k)-len(name), len(name)-len(k)) > 2 })
	if guess := nearest(name, known); guess != name {
		return guess
	}
	return ""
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

// clientTags are the +genclient tags of a type.
type clientTags struct {
	present, noStatus, noVerbs, scale bool
	only, skipped                     []string // verbs
}

func readClientTags(tags map[string][]string) clientTags {
	has := func(name string) bool { return len(tags[name]) > 0 && !slices.Contains(tagValues(tags[name]), "false") }
	c := clientTags{
		present:  has(clientTag),
		noStatus: has(clientTag + ":noStatus"),
		noVerbs:  has(clientTag + ":noVerbs"),
		scale:    slices.Contains(tagValues(tags[clientTag+":method"]), "subresource=scale"),
		only:     tagValues(tags[clientTag+":onlyVerbs"]),
		skipped:  tagValues(tags[clientTag+":skipVerbs"]),
	}
	if has(clientTag + ":readonly") {
		c.only = append(c.only, "get", "list", "watch")
	}
	return c
}

func (c clientTags) allows(verb string) bool {
	return !c.noVerbs && !slices.Contains(c.skipped, verb) && (c.only == nil || slices.Contains(c.only, verb))
}

// tagValues returns the comma-separated values of the lines of one tag.
func tagValues(lines []string) []string {
	var values []string
	for _, line := range lines {
		if tag, err := codetags.Parse(line, codetags.RawValues(true)); err == nil && tag.Value != "" {
			values = append(values, strings.FieldsFunc(tag.Value, func(r rune) bool { return r == ',' || r == ' ' })...)
		}
	}
	return values
}
