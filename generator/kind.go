package generator

import (
	"cmp"
	"go/token"
)

// A kind is an API type that gets a client.
type kind struct {
	decl    *decl
	pattern string // how the user named its package

	name, plural string // of the client and its constructor
	spec, status section
	verbs        clientTags
	lastApplied  bool
	applyPackage string

	statusAssumed bool   // only +genclient suggests the status subresource, so the CRD may lack it
	scalable      bool   // it has a scale subresource
	replicasPath  string // the field that the scale subresource sets, if that is known

	// Each of these says why the kind lacks something, and is empty if it has it.
	noList, noSubresource, noApply string
}

func (k *kind) pkg() *pkg { return k.decl.file.pkg }

func (k *kind) typeName() qualified { return qualified{k.pkg().path, k.decl.name()} }

func (k *kind) clientName() string { return k.name + "Client" }

// claimsKind reports whether d's markers present it as an API resource.
func claimsKind(d *decl, m marks) bool {
	if m.root || m.client.present || m.options != (options{}) {
		return true
	}
	// Projects older than object:root only ask for a deep copy. So do request
	// bodies such as Scale, but those have no list.
	p := d.file.pkg
	return m.deepCopy && (m.crd || p.byName[d.name()+"List"] != nil) && !isBuiltIn(p.path)
}

// isObject reports whether d is a runtime.Object, or will be once deep copies are generated.
func isObject(d *decl, m marks) bool {
	return m.root || m.deepCopy || m.client.present || d.file.pkg.objects[d.name()]
}

// disqualify says why d can have no client, and what to do about it. It returns "" for a kind.
func (s *selection) disqualify(d *decl, m marks, sh shape) string {
	switch {
	case !token.IsExported(d.name()):
		return "it is unexported; start its name with a capital"
	case !s.embedsMeta(sh, "ObjectMeta"):
		return `it has no object metadata; a kind embeds metav1.TypeMeta, and metav1.ObjectMeta tagged json:"metadata", neither by pointer`
	case d.spec.Assign.IsValid() && !isObject(d, m):
		return "it is an alias; name the type that it stands for"
	case !isObject(d, m):
		return "it is not a runtime.Object; mark it +" + rootMarker + "=true"
	case m.skipVersion:
		return "+" + skipVersionMarker + " leaves this version out of the CRD; use a version that is served"
	case m.client.noVerbs && !m.crd:
		return "+genclient:noVerbs says that it is not served as a resource; use the client's SubResource method"
	}
	return ""
}

// describe works out what the kind d supports.
func (s *selection) describe(d *decl, m marks, sh shape, pattern string) *kind {
	k := &kind{
		decl: d, pattern: pattern,
		name:        cmp.Or(m.options.name, d.name()),
		spec:        s.sectionOf(sh, "spec"),
		status:      s.sectionOf(sh, "status"),
		lastApplied: m.options.lastApplied == on,
		noList:      s.whyNoList(d),
	}
	if k.name != d.name() {
		m.resource = "" // It is the plural of the old name.
	}
	k.plural = cmp.Or(m.options.plural, pluralOf(k.name, m.resource))
	if !m.crd { // A CRD serves every verb, whatever its typed client offers.
		k.verbs = m.client
	}
	k.noSubresource = whyNoSubresource(k.status, m)
	builtIn := isBuiltIn(k.pkg().path)
	k.statusAssumed = k.noSubresource == "" && !builtIn && !m.status && m.options.status == unsaid
	k.scalable = m.replicasPath != "" || m.client.scale
	k.replicasPath = m.replicasPath
	if k.scalable && builtIn {
		k.replicasPath = builtInReplicasPath
	}
	s.findApplyConfig(k, m.options.applyConfig)

	if m.options.status == on && !k.status.exists {
		s.problems.add(d.position(), "%s is said to have a status subresource, but %s; add that field or drop the status option", d.name(), k.status.unusable)
	}
	if why := cmp.Or(k.spec.unusable, k.lacksVerb("get", "patch")); k.lastApplied && why != "" {
		s.problems.add(d.position(), "%s cannot record its last applied spec: %s; change that or drop the lastApplied option", d.name(), why)
	}
	return k
}

func (s *selection) whyNoList(d *decl) string {
	name := d.name() + "List"
	list := d.file.pkg.byName[name]
	switch {
	case list == nil:
		return "there is no type " + name
	case !s.embedsMeta(s.shapeOf(list), "ListMeta"):
		return name + " does not embed metav1.TypeMeta and metav1.ListMeta"
	case !isObject(list, readMarks(list, &s.problems)) && !list.spec.Assign.IsValid():
		return name + " is not marked +" + rootMarker + "=true"
	}
	return ""
}

func whyNoSubresource(status section, m marks) string {
	switch {
	case !status.exists:
		return status.unusable
	case m.options.status == off:
		return "the status option is false"
	case m.options.status == on, m.status:
		return ""
	case m.crd || !m.client.present:
		return "the type is not marked +" + statusMarker
	case m.client.noStatus:
		return "the type is marked +genclient:noStatus"
	case !m.client.allows("updateStatus"):
		return verbsLeftOut
	}
	return ""
}

// noReplicasPath gives a reason if the runtime could not tell how many replicas an object has.
func (k *kind) noReplicasPath() string {
	if k.replicasPath == "" {
		return "the type is not marked +" + scaleMarker + ", which says where its replicas are"
	}
	return ""
}

const verbsLeftOut = "the type's +genclient tags leave out the verbs"

// lacksVerb gives a reason if the API does not serve all of verbs for k.
func (k *kind) lacksVerb(verbs ...string) string {
	for _, verb := range verbs {
		if !k.verbs.allows(verb) {
			return verbsLeftOut
		}
	}
	return ""
}
