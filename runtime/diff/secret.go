package diff

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
)

func isSecret(obj client.Object) bool {
	_, typed := obj.(*corev1.Secret)
	return typed || !isNil(obj) && obj.GetObjectKind().GroupVersionKind().GroupKind() == schema.GroupKind{Kind: "Secret"}
}

// redact replaces a Secret's values by words that only say whether they differ.
// Every annotation is hidden, since tools copy data into them in many encodings.
func redact(a, b fields.Tree) {
	hide(a, b, "data")
	hide(a, b, "stringData")
	x, _ := a["metadata"].(fields.Tree)
	y, _ := b["metadata"].(fields.Tree)
	hide(x, y, "annotations")
}

func hide(a, b fields.Tree, name string) {
	x, y := values(a, name), values(b, name)
	for key, old := range x {
		x[key] = "(hidden)"
		if now, ok := y[key]; ok && !fields.Equal(old, now) {
			x[key], y[key] = "(hidden, before)", changed{}
		}
	}
	for key, now := range y {
		if y[key] = "(hidden)"; now == (changed{}) {
			y[key] = "(hidden, after)"
		}
	}
}

type changed struct{}

// values returns a member that should be a map. Anything else is hidden whole.
func values(parent fields.Tree, name string) fields.Tree {
	tree, ok := parent[name].(fields.Tree)
	if !ok && parent[name] != nil {
		tree = fields.Tree{"(not a map)": parent[name]}
		parent[name] = tree
	}
	return tree
}
