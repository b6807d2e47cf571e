package generator

import (
	"cmp"
	"slices"

	"github.com/dave/jennifer/jen"
)

// A method is one operation of a generated client. Its body is a single call
// into the runtime, so that all logic lives there once.
type method struct {
	name    string
	doc     string // continues a sentence that starts with the name; %s is the kind
	missing string // why the kind cannot have the method, or "" if it can
	params  []param
	results []jen.Code // nil means error
	call    jen.Code   // nil means write.Client's method of this name, given every parameter
}

// A param is a parameter of a method.
type param struct {
	name     string
	typ      jen.Code
	variadic bool
}

var (
	ctxParam     = param{name: "ctx", typ: jen.Qual(contextPackage, "Context")}
	ownerParam   = param{name: "owner", typ: jen.Qual(clientPackage, "FieldOwner")}
	writeOptions = param{name: "opts", typ: jen.Qual(writePackage, "Option"), variadic: true}
	listOptions  = param{name: "opts", typ: jen.Qual(clientPackage, "ListOption"), variadic: true}
)

// writeParams puts params between the context and the write options.
func writeParams(params ...param) []param {
	return slices.Concat([]param{ctxParam}, params, []param{writeOptions})
}

func (k *kind) objParam() param { return param{name: "obj", typ: k.pointer()} }

// pointer is the type of k's objects.
func (k *kind) pointer() jen.Code { return jen.Op("*").Qual(k.pkg().path, k.decl.name()) }

// methods returns k's methods in the order of the output, including those that it cannot have.
func (k *kind) methods() []method {
	return slices.Concat(
		k.readMethods(), k.lifecycleMethods(), k.specMethods(), k.statusMethods(),
		k.subresourceMethods(), k.finalizerMethods(), k.trackMethods(), k.lastAppliedMethods(),
	)
}

// whyNoPatch also asks for get, because a patch reads the object again after a conflict.
func (k *kind) whyNoPatch() string { return k.whyNoVerbs("get", "patch") }

func (k *kind) readMethods() []method {
	list := jen.Op("*").Qual(k.pkg().path, k.decl.name()+"List")
	return []method{{
		name:    "Get",
		doc:     "returns the %s that key names.",
		missing: k.whyNoVerbs("get"),
		params:  []param{ctxParam, {name: "key", typ: jen.Qual(clientPackage, "ObjectKey")}},
		results: []jen.Code{k.pointer(), jen.Error()},
	}, {
		name:    "List",
		doc:     "returns every %s that matches opts.",
		missing: cmp.Or(k.whyNoVerbs("list"), k.noList),
		params:  []param{ctxParam, listOptions},
		results: []jen.Code{list, jen.Error()},
		call:    jen.Qual(writePackage, "List").Types(list).Call(jen.Id("ctx"), runtimeClient(), jen.Id("opts").Op("...")),
	}}
}

func (k *kind) lifecycleMethods() []method {
	return []method{{
		name:    "Create",
		doc:     "creates obj and fills it in from the server's response.",
		missing: k.whyNoVerbs("create"),
		params:  writeParams(k.objParam()),
	}, {
		name: "CreateOrPatch",
		doc: "reads the %s that obj names into obj and calls edit on it.\n" +
			"It then creates the object if there was none, or patches what edit changed.\n" +
			"If edit fails, nothing is written. After a conflict, edit may run again.",
		missing: k.whyNoVerbs("get", "create", "patch"),
		params:  writeParams(k.objParam(), param{name: "edit", typ: jen.Func().Params(k.pointer()).Error()}),
		results: []jen.Code{jen.Qual(controllerutilPackage, "OperationResult"), jen.Error()},
	}, {
		name:    "Delete",
		doc:     "deletes obj.",
		missing: k.whyNoVerbs("delete"),
		params:  []param{ctxParam, k.objParam(), {name: "opts", typ: jen.Qual(clientPackage, "DeleteOption"), variadic: true}},
	}, {
		name:    "Prune",
		doc:     "deletes every %s that matches opts, has parent as its\ncontroller and is not in keep.",
		missing: cmp.Or(k.whyNoVerbs("list", "get", "delete"), k.noList),
		params: []param{
			ctxParam,
			{name: "parent", typ: jen.Qual(clientPackage, "Object")},
			{name: "keep", typ: jen.Index().Add(k.pointer())},
			listOptions,
		},
	}}
}

// These sentences end the docs of every patch and every apply.
const (
	patchRetries = "\nAfter a conflict, edit may run again."
	applyForces  = "\nIt forces: fields that other managers own are taken over, unless opts has\nwrite.NoForce."
)

// specMethods write everything but a status subresource.
func (k *kind) specMethods() []method {
	exceptStatus := ""
	if k.noStatusSubresource == "" {
		exceptStatus = "\nIt does not write the status."
	}
	return []method{{
		name:    "Update",
		doc:     "replaces the stored %s with obj." + exceptStatus,
		missing: k.whyNoVerbs("update"),
		params:  writeParams(k.objParam()),
	}, {
		name: "Patch",
		doc: "calls edit on obj itself and saves what changed. Edits that were\n" +
			"already made to obj in place are saved too." + exceptStatus + patchRetries,
		missing: k.whyNoPatch(),
		params:  writeParams(k.objParam(), param{name: "edit", typ: jen.Func().Params(k.pointer())}),
	},
		k.sectionPatch("PatchSpec", "spec", k.spec, k.whyNoPatch()),
		{
			name:    "ServerSideApply",
			doc:     "applies the fields that are set in obj, as owner." + exceptStatus + applyForces,
			missing: k.whyNoPatch(),
			params:  writeParams(k.objParam(), ownerParam),
		},
		k.configApply("Apply", "applies config, as owner."+exceptStatus, k.whyNoPatch()),
	}
}

func (k *kind) statusMethods() []method {
	noPatch := cmp.Or(k.noStatusSubresource, k.whyNoPatch())
	return []method{
		{
			name:    "UpdateStatus",
			doc:     "replaces the stored status with that of obj.",
			missing: k.noStatusSubresource,
			params:  writeParams(k.objParam()),
		},
		k.sectionPatch("PatchStatus", "status", k.status, noPatch),
		{
			name:    "ServerSideApplyStatus",
			doc:     "applies the status fields that are set in obj, as owner." + applyForces,
			missing: noPatch,
			params:  writeParams(k.objParam(), ownerParam),
		},
		k.configApply("ApplyStatus", "applies the status in config, as owner.", noPatch),
	}
}

// sectionPatch returns a method whose callback gets only the spec or the status.
func (k *kind) sectionPatch(name, key string, s section, missing string) method {
	return method{
		name: name,
		doc: "calls edit on the " + key + " of obj itself and saves what changed.\n" +
			"Edits that were already made to the " + key + " in place are saved too." + patchRetries,
		missing: cmp.Or(missing, s.unusable),
		params:  writeParams(k.objParam(), param{name: "edit", typ: jen.Func().Params(jen.Op("*").Add(s.typ.code()))}),
		call:    runtimeClient().Dot(name).Call(jen.Id("ctx"), jen.Id("obj"), s.editor(k.pointer()), jen.Id("opts").Op("...")),
	}
}

// configApply returns a method that takes an apply configuration.
func (k *kind) configApply(name, doc, missing string) method {
	config := jen.Op("*").Qual(k.applyPackage, k.decl.name()+"ApplyConfiguration")
	return method{
		name:    name,
		doc:     doc + applyForces,
		missing: cmp.Or(missing, k.whyNoVerbs("apply"), k.noApply),
		params:  writeParams(param{name: "config", typ: config}, ownerParam),
	}
}

// subresourceMethods are for few kinds, so a listing does not report the others as lacking them.
func (k *kind) subresourceMethods() []method {
	var methods []method
	if k.scalable {
		methods = append(methods, method{
			name:    "Scale",
			doc:     "sets the replicas of obj through its scale subresource, and\nbrings obj up to date.",
			missing: k.whyNoVerbs("get"),
			params:  writeParams(k.objParam(), param{name: "replicas", typ: jen.Int32()}),
		})
	}
	if k.typeName() == podType {
		methods = append(methods, method{
			name: "Evict",
			doc: "asks the server to evict pod. If a disruption budget forbids that,\n" +
				"the error satisfies apierrors.IsTooManyRequests.",
			params: writeParams(param{name: "pod", typ: k.pointer()}),
		})
	}
	return methods
}

func (k *kind) finalizerMethods() []method {
	params := writeParams(k.objParam(), param{name: "name", typ: jen.String()})
	return []method{{
		name:    "AddFinalizer",
		doc:     "adds the named finalizer to obj, unless it is there already.",
		missing: k.whyNoPatch(),
		params:  params,
	}, {
		name:    "RemoveFinalizer",
		doc:     "removes the named finalizer from obj, if it is there.",
		missing: k.whyNoPatch(),
		params:  params,
	}}
}

func (k *kind) trackMethods() []method {
	return []method{{
		name:    "Track",
		doc:     "notes obj as it is now, so that Commit can save later edits to it.",
		missing: k.whyNoPatch(),
		params:  []param{k.objParam()},
		results: []jen.Code{jen.Op("*").Qual(writePackage, "Tracked")},
	}}
}

func (k *kind) lastAppliedMethods() []method {
	if !k.lastApplied {
		return nil
	}
	spec := k.spec.typ.code()
	return []method{{
		name:    "SpecChanged",
		doc:     "reports whether the spec of obj differs from the one last\nrecorded, or none is recorded.",
		params:  []param{k.objParam()},
		results: []jen.Code{jen.Bool(), jen.Error()},
	}, {
		name:    "LastAppliedSpec",
		doc:     "returns the spec last recorded on obj, or nil if there is none.",
		params:  []param{k.objParam()},
		results: []jen.Code{jen.Op("*").Add(spec), jen.Error()},
		call:    jen.Qual(writePackage, "LastAppliedSpec").Types(spec).Call(jen.Id("obj")),
	}, {
		name:   "RecordAppliedSpec",
		doc:    "records the spec of obj in an annotation on it.",
		params: writeParams(k.objParam()),
	}}
}
