package generator

import (
	"cmp"

	"github.com/dave/jennifer/jen"
)

// A method is one row of the table of operations. Its body is a call of the
// function of the same name in the runtime's write package.
type method struct {
	name    string
	doc     string // continues a sentence that starts with the name; %s is the kind
	missing string // why the kind cannot have the method, if it cannot
	params  []jen.Code
	results []jen.Code
	typeArg jen.Code
	args    []jen.Code
}

// methods returns the table for k, with the rows that it cannot support.
func (k *kind) methods() []method {
	var (
		object    = jen.Qual(k.pkg().path, k.decl.name())
		list      = jen.Qual(k.pkg().path, k.decl.name()+"List")
		ctxParam  = jen.Id("ctx").Qual(contextPackage, "Context")
		objParam  = jen.Id("obj").Op("*").Add(object)
		owner     = jen.Id("owner").Qual(clientPackage, "FieldOwner")
		finalizer = jen.Id("name").String()
		config    = jen.Id("config").Op("*").Qual(k.applyPackage, k.decl.name()+"ApplyConfiguration")

		ctx, kind, obj, opts = jen.Id("ctx"), jen.Id("c").Dot("kind"), jen.Id("obj"), jen.Id("opts").Op("...")

		noPatch       = k.lacksVerb("get", "patch") // A patch reads the object again after a conflict.
		noStatusPatch = cmp.Or(k.noSubresource, noPatch)
	)
	// writer builds a method that takes a context first and write options last.
	writer := func(name, doc, missing string, params []jen.Code, args ...jen.Code) method {
		return method{
			name: name, doc: doc, missing: missing,
			params:  append(append(codes(ctxParam), params...), jen.Id("opts").Op("...").Qual(writePackage, "Option")),
			results: codes(jen.Error()),
			args:    append(append(codes(ctx, kind), args...), opts),
		}
	}
	patcher := func(name, doc, missing string, s section) method {
		return writer(name, doc, cmp.Or(missing, s.unusable), codes(objParam, editParam(s.typ.code())), obj, s.editor(object))
	}
	applier := func(name, doc, missing string) method {
		m := writer(name, doc, cmp.Or(missing, k.lacksVerb("apply"), k.noApply), codes(config, owner), jen.Id("config"), jen.Id("owner"))
		m.typeArg = object
		return m
	}

	table := []method{
		{
			name: "Get", doc: "returns the %s that key names.", missing: k.lacksVerb("get"),
			params:  codes(ctxParam, jen.Id("key").Qual(clientPackage, "ObjectKey")),
			results: codes(jen.Op("*").Add(object), jen.Error()),
			typeArg: object, args: codes(ctx, kind, jen.Id("key")),
		},
		{
			name: "List", doc: "returns every %s that matches opts.", missing: cmp.Or(k.lacksVerb("list"), k.noList),
			params:  codes(ctxParam, jen.Id("opts").Op("...").Qual(clientPackage, "ListOption")),
			results: codes(jen.Op("*").Add(list), jen.Error()),
			typeArg: list, args: codes(ctx, kind, opts),
		},
		writer("Create", "creates obj and fills it in from the server's answer.", k.lacksVerb("create"), codes(objParam), obj),
		{
			name: "Delete", doc: "deletes obj.", missing: k.lacksVerb("delete"),
			params:  codes(ctxParam, objParam, jen.Id("opts").Op("...").Qual(clientPackage, "DeleteOption")),
			results: codes(jen.Error()), args: codes(ctx, kind, obj, opts),
		},
		writer("Update", "replaces the stored %s with obj, leaving any status subresource alone.",
			k.lacksVerb("update"), codes(objParam), obj),
		writer("Patch", "stores what edit changes in the %s, outside any status subresource.\nAfter a conflict, edit may run again.",
			noPatch, codes(objParam, editParam(object)), obj, jen.Id("edit")),
		patcher("PatchSpec", "stores what edit changes in the spec.\nAfter a conflict, edit may run again.", noPatch, k.spec),
		writer("ServerSideApply", "applies the fields that are set in obj, outside any status\nsubresource, as owner.",
			noPatch, codes(objParam, owner), obj, jen.Id("owner")),
		applier("Apply", "applies config, outside any status subresource, as owner.", noPatch),
		writer("UpdateStatus", "replaces the stored status with that of obj.", k.noSubresource, codes(objParam), obj),
		patcher("PatchStatus", "stores what edit changes in the status.\nAfter a conflict, edit may run again.", noStatusPatch, k.status),
		writer("ServerSideApplyStatus", "applies the status fields that are set in obj, as owner.",
			noStatusPatch, codes(objParam, owner), obj, jen.Id("owner")),
		applier("ApplyStatus", "applies the status in config, as owner.", noStatusPatch),
		writer("AddFinalizer", "adds the named finalizer to obj, unless it is there already.",
			noPatch, codes(objParam, finalizer), obj, jen.Id("name")),
		writer("RemoveFinalizer", "removes the named finalizer from obj, if it is there.",
			noPatch, codes(objParam, finalizer), obj, jen.Id("name")),
		{
			name: "Track", doc: "notes obj as it is now, so that Commit can store later edits to it.", missing: noPatch,
			params:  codes(objParam),
			results: codes(jen.Op("*").Qual(writePackage, "Tracked")), args: codes(kind, obj),
		},
	}
	if !k.lastApplied {
		return table
	}
	return append(table,
		method{
			name: "SpecChanged", doc: "reports whether the spec of obj differs from the one last\nrecorded, or none is recorded.",
			params: codes(objParam), results: codes(jen.Bool(), jen.Error()), args: codes(obj, k.spec.address("obj")),
		},
		method{
			name: "LastAppliedSpec", doc: "returns the spec last recorded on obj, or nil if there is none.",
			params: codes(objParam), results: codes(jen.Op("*").Add(k.spec.typ.code()), jen.Error()),
			typeArg: k.spec.typ.code(), args: codes(obj),
		},
		writer("RecordAppliedSpec", "records the spec of obj in an annotation on it.", "", codes(objParam), obj, k.spec.address("obj")),
	)
}

func codes(items ...jen.Code) []jen.Code { return items }

func editParam(typ jen.Code) jen.Code { return jen.Id("edit").Func().Params(jen.Op("*").Add(typ)) }

// field selects the section of the object in a variable.
func (s section) field(variable string) *jen.Statement {
	selected := jen.Id(variable)
	for _, name := range s.selector {
		selected.Dot(name)
	}
	return selected
}

// address is a pointer to the section's value.
func (s section) address(variable string) jen.Code {
	if s.pointer {
		return s.field(variable)
	}
	return jen.Op("&").Add(s.field(variable))
}

// editor is a function of the whole object that runs edit on the section.
func (s section) editor(object jen.Code) jen.Code {
	call := jen.Id("edit").Call(s.address("o"))
	if s.pointer {
		call = jen.Qual(writePackage, "EditPointer").Call(jen.Op("&").Add(s.field("o")), jen.Id("edit"))
	}
	// Values, unlike Block, keeps the braces on one line.
	return jen.Func().Params(jen.Id("o").Op("*").Add(object)).Values(call)
}

func (s spelling) code() jen.Code {
	code := jen.Null()
	for _, q := range s {
		if q.path == "" {
			code.Op(q.name)
		} else {
			code.Qual(q.path, q.name)
		}
	}
	return code
}
