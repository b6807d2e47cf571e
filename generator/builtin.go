package generator

import "slices"

const (
	// apiModule holds nearly all of Kubernetes' own kinds.
	apiModule = "k8s.io/api"
	// machineryModule holds what all kinds share, and no kind.
	machineryModule = "k8s.io/apimachinery"
	// builtInReplicasPath is where every built-in kind with a scale subresource keeps its replicas.
	builtInReplicasPath = ".spec.replicas"
)

var podType = qualifiedName{apiModule + "/core/v1", "Pod"}

// isBuiltIn reports whether kube-apiserver serves the kinds of a package from those same Go types.
func isBuiltIn(importPath string) bool {
	roots := []string{apiModule, "k8s.io/apiextensions-apiserver/pkg/apis", "k8s.io/kube-aggregator/pkg/apis"}
	return slices.ContainsFunc(roots, func(root string) bool { return hasPathPrefix(importPath, root) })
}
