package fields

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/opsgen/opsgen/runtime/window"
)

// Patch is a list of edits to one version of an object.
type Patch struct {
	// Changed is the sections that the edits touch.
	Changed window.Sections

	ops        []op
	positional bool // only a JSON patch can say it
}

// op is a JSON patch operation. A removal keeps in value the zero scalar, or
// empty list or map, that it stands for, if any.
type op struct {
	verb  string
	path  []string
	was   []string // the same place before the patch moved list items
	blind bool     // it sets an object that is empty in Go, but may be stored with members
	from  int      // index in the same list
	value any
}

// Paths returns the path of each edit.
func (p Patch) Paths() [][]string {
	paths := make([][]string, len(p.ops))
	for i, o := range p.ops {
		paths[i] = o.path
	}
	return paths
}

// Set adds an edit that stores value as a top-level member.
func (p *Patch) Set(name string, value Tree) {
	p.Changed |= SectionOf(name)
	p.ops = append(p.ops, op{verb: "add", path: []string{name}, value: value})
}

// Encode returns the patch, locked on version unless that is empty. It is a
// merge patch where one will do, since that needs no parent to be stored.
func (p Patch) Encode(version string) (types.PatchType, []byte, error) {
	ops := p.ops
	if version != "" {
		ops = append(slices.Clip(ops), op{verb: "add", path: []string{"metadata", "resourceVersion"}, value: version})
	}
	if p.positional {
		data, err := json.Marshal(jsonPatch(ops))
		return types.JSONPatchType, data, err
	}
	data, err := json.Marshal(mergePatch(ops))
	return types.MergePatchType, data, err
}

func mergePatch(ops []op) Tree {
	patch := Tree{}
	for _, o := range ops {
		parent, last := patch, len(o.path)-1
		for _, step := range o.path[:last] {
			child, ok := parent[step].(Tree)
			if !ok {
				child = Tree{}
				parent[step] = child
			}
			parent = child
		}
		if parent[o.path[last]] = o.value; o.verb == "remove" {
			parent[o.path[last]] = nil
		}
	}
	return patch
}

type jsonOp struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	From  string `json:"from,omitempty"`
	Value *any   `json:"value,omitempty"`
}

func jsonPatch(ops []op) []jsonOp {
	out := make([]jsonOp, len(ops))
	for i, o := range ops {
		out[i] = jsonOp{Op: o.verb, Path: jsonPointer(o.path)}
		switch o.verb {
		case "add":
			out[i].Value = &ops[i].value
		case "move":
			out[i].From = jsonPointer(o.path[:len(o.path)-1]) + "/" + strconv.Itoa(o.from)
		}
	}
	return out
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func jsonPointer(path []string) string {
	var b strings.Builder
	for _, step := range path {
		b.WriteByte('/')
		b.WriteString(pointerEscapes.Replace(step))
	}
	return b.String()
}
