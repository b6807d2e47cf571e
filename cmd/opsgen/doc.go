/*
Opsgen generates typed operations for Kubernetes kinds. A write made through
them does not wake the reconcile that made it.

Usage:

	opsgen init [-diff] [-ops folder]    adopt opsgen in an existing project
	opsgen vet [-fix] [package...]       report mistakes in the use of opsgen
	opsgen [flags] argument...           generate

# Init

Init adopts the module that it is run in. It generates clients for the kinds that
the controllers watch or write, switches the controllers to opsctrl, wraps their
clients in write.Filtered, and makes writes typed where that means the same. It
then lists what it changed, what it left alone, and what you need to do. Run it
again after adding a controller.

	-diff           print the change and write nothing
	-ops folder     where the clients go (default internal/ops)

# Vet

Vet checks the packages, ./... by default, for writes whose context is not
Reconcile's, typed writes under the stock builder, and zeros that cannot be
stored. The program also serves as go vet's -vettool.

	-fix            correct the findings that have a fix

Both pass over a line or function that has the comment //opsgen:ignore.

# Generating

Run opsgen from the package that should hold the output, usually internal/ops:

	//go:generate go tool opsgen ../../api/v1 k8s.io/api/apps/v1.Deployment
	package ops

That writes zz_generated.ops.go, where each kind has a constructor named by its
plural: ops.Widgets(c).PatchStatus(ctx, widget, edit).

Arguments:

	../../api/v1                       every kind in a directory or import path
	../../api/...                      every kind in the packages below it
	k8s.io/api/apps/v1.Deployment      one kind
	../../api/v2.Widget=WidgetV2       one kind, under another name
	../../api/v1.Mouse,plural=Mice     one kind, with options

To adjust one kind of a whole package, give both the package and the kind.

Options follow a kind after commas, or stand above its type as markers such as
"// +opsgen:plural=Mice". The command line wins.

	skip               generate nothing for the kind
	name=Name          call the client NameClient
	plural=Names       call the constructor Names
	status=true|false  say whether the kind has a status subresource
	lastApplied        add SpecChanged, LastAppliedSpec and RecordAppliedSpec
	applyConfig=path   the import path of the kind's apply configuration

Flags:

	-output file    the file to write (default zz_generated.ops.go)
	-package name   its package (default: that of the files beside it)
	-header file    comments to put at its top, such as hack/boilerplate.go.txt
	-year year      what YEAR in the header becomes (default: it is dropped)
	-check          write nothing; print a diff and fail if the file is stale
	-list           write nothing; print each kind, its methods, and why any are missing
	-version        print the version
	-help           print this manual

Packages are found as the go command finds them, so go.work, vendor folders and
build tags in GOFLAGS apply. They need not compile yet.

The exit status is 0 on success, 1 if the input is refused, vet finds a mistake
or -check finds the file stale, and 2 if the flags are wrong. A failed run leaves
every file as it was.
*/
package main
