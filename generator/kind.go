package generator

import "cmp"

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
	noList, noStatusSubresource, noApply string
}

func (k *kind) pkg() *pkg { return k.decl.file.pkg }

func (k *kind) typeName() qualifiedName { return qualifiedName{k.pkg().path, k.decl.name()} }

func (k *kind) clientName() string { return k.name + "Client" }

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
	k.findSubresources(m)
	s.findApplyConfig(k, m.options.applyConfig)

	if m.options.status == on && !k.status.exists {
		s.problems.add(d.position(), "%s is said to have a status subresource, but %s; add that field or drop the status option", d.name(), k.status.unusable)
	}
	if why := cmp.Or(k.spec.unusable, k.whyNoVerbs("get", "patch")); k.lastApplied && why != "" {
		s.problems.add(d.position(), "%s cannot record its last applied spec: %s; change that or drop the lastApplied option", d.name(), why)
	}
	return k
}

func (k *kind) findSubresources(m marks) {
	builtIn := isBuiltIn(k.pkg().path)

	k.noStatusSubresource = whyNoStatusSubresource(k.status, m)
	stated := m.status || m.options.status == on
	k.statusAssumed = k.noStatusSubresource == "" && !stated && !builtIn

	k.scalable = m.scale || m.client.scale
	k.replicasPath = m.replicasPath
	if k.scalable && builtIn {
		k.replicasPath = builtInReplicasPath
	}
}

func (s *selection) whyNoList(d *decl) string {
	name := d.name() + "List"
	list := d.list()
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

func whyNoStatusSubresource(status section, m marks) string {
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

const verbsLeftOut = "the type's +genclient tags leave out the verbs"

// whyNoVerbs returns a reason if the API lacks any of verbs for k, and otherwise "".
func (k *kind) whyNoVerbs(verbs ...string) string {
	for _, verb := range verbs {
		if !k.verbs.allows(verb) {
			return verbsLeftOut
		}
	}
	return ""
}
