package generator

import (
	"go/token"
	"slices"
	"strings"
)

// The remedies for types that no generated client could serve.
const (
	useSubResource  = "use a method of the kind that it belongs to, such as Scale or Evict, or the plain client's SubResource"
	useUnstructured = "for a kind that has no Go type, use write.Unstructured(c, gvk), which needs no generated code"
)

// markedAsKind reports whether d's markers present it as an API resource.
func markedAsKind(d *decl, m marks) bool {
	if m.root || m.client.present || m.options != (options{}) {
		return true
	}
	// Projects older than object:root only ask for a deep copy. So do request
	// bodies such as Scale, but those have no list.
	return m.deepCopy && (m.crd || d.list() != nil) && !isBuiltIn(d.file.pkg.path)
}

// isObject reports whether d is a runtime.Object, or will be once deep copies are generated.
func isObject(d *decl, m marks) bool {
	return m.root || m.deepCopy || m.client.present || d.file.pkg.objects[d.name()]
}

// list returns the type that holds a list of d, or nil.
func (d *decl) list() *decl { return d.file.pkg.byName[d.name()+"List"] }

// item returns the type that d holds a list of, or nil.
func (d *decl) item() *decl {
	if name, ok := strings.CutSuffix(d.name(), "List"); ok {
		return d.file.pkg.byName[name]
	}
	return nil
}

// whyNoClient says why d can have no client, and what to do about it. It returns "" for a kind.
func (s *selection) whyNoClient(d *decl, m marks, sh shape) string {
	switch {
	case !token.IsExported(d.name()):
		return "it is unexported; start its name with a capital"
	case hasPathPrefix(d.file.pkg.path, machineryModule):
		// Such as Unstructured and PartialObjectMetadata.
		return "it is part of the API machinery, and no resource of its own; name the kind's own type or, " + useUnstructured
	case d.item() != nil && s.embedsMeta(sh, "ListMeta"):
		return "it is a list; name " + d.item().name() + ", whose client has a List method"
	case !s.embedsMeta(sh, "ObjectMeta"):
		return `it has no object metadata; a kind embeds metav1.TypeMeta, and metav1.ObjectMeta tagged json:"metadata", neither by pointer`
	case d.spec.Assign.IsValid() && !isObject(d, m):
		return "it is an alias; name the type that it stands for"
	case !isObject(d, m):
		return "it is not a runtime.Object; mark it +" + rootMarker + "=true"
	case m.skipVersion:
		return "+" + skipVersionMarker + " leaves this version out of the CRD; use a version that is served"
	}
	if evidence := whyNoResource(d, m); evidence != "" {
		return evidence + ", so it is no resource of its own; " + useSubResource
	}
	return ""
}

// whyNoResource recognises a type that looks like a kind but has no URL of its
// own, such as Scale, Eviction or TokenRequest. It returns the evidence, or "".
func whyNoResource(d *decl, m marks) string {
	switch {
	case m.crd:
		return ""
	case m.client.noVerbs:
		return "it is marked +genclient:noVerbs"
	case m.client.present:
		return ""
	case isBuiltIn(d.file.pkg.path):
		return "Kubernetes does not mark it +genclient"
	case m.subresource:
		return "it is marked +" + subresourceTag
	case d.list() == nil && usesGenclient(d.file.pkg):
		return "it has no list type, and lacks the +genclient that the resources of its package have"
	}
	return ""
}

func usesGenclient(p *pkg) bool {
	return slices.ContainsFunc(p.decls, func(d *decl) bool { return readMarks(d, new(Problems)).client.present })
}
