package generator

import (
	"slices"
	"testing"

	"golang.org/x/tools/go/packages"
	ctloader "sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"
)

// A marker that opsgen and controller-gen place differently would give a kind
// status methods that its CRD does not serve.
func TestMarkersBelongWhereControllerGenPutsThem(t *testing.T) {
	names := []string{rootMarker, statusMarker, "k8s:deepcopy-gen:interfaces"}
	collector := &markers.Collector{Registry: &markers.Registry{}}
	for i, value := range []any{false, struct{}{}, ""} {
		if err := collector.Define(names[i], markers.DescribesType, value); err != nil {
			t.Fatal(err)
		}
	}
	pkgs, err := newLoader(".", nil, &output{}).list(t.Context(), []string{"../testdata/golden/marker-placement/api/v1", "k8s.io/api/core/v1"})
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range pkgs {
		p.read()
		theirs := &ctloader.Package{Package: &packages.Package{}}
		for _, f := range p.files {
			theirs.Syntax = append(theirs.Syntax, f.syntax)
		}
		marked := 0
		err := markers.EachType(collector, theirs, func(info *markers.TypeInfo) {
			m := readMarks(p.byName[info.Name], new(Problems))
			got := []bool{m.root, m.status, m.deepCopy}
			want := []bool{info.Markers.Get(rootMarker) == true, info.Markers.Get(statusMarker) != nil, info.Markers.Get(names[2]) != nil}
			if !slices.Equal(got, want) {
				t.Errorf("%s.%s has %v of %v, want %v", p.path, info.Name, got, names, want)
			}
			if slices.Contains(want, true) {
				marked++
			}
		})
		if err != nil || marked == 0 {
			t.Errorf("%s: %d marked types, error %v", p.path, marked, err)
		}
	}
}
