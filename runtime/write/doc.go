// Package write holds the operations behind opsgen's generated clients.
//
// Programs use its options ([Wake], [NoRetry], [NoForce], [DryRun], [TakeOver]),
// [Filtered], [Tracked] and [ChildAnnotations]. The functions that take a [Kind]
// are for generated code, which binds them to a type.
//
// Every operation works on any client.Client. Inside a pass of a controller
// built with package opsctrl, a write is also recorded, so that its event does
// not wake that pass's request again. Anywhere else it is just a write.
//
// A write that would change nothing is not sent. To tell, an operation needs the
// stored object: it takes that from the cache if the pass's controller watches
// the kind, and otherwise asks the server.
//
// A write refreshes the caller's object, but keeps unsaved edits outside what it
// wrote. If another writer may have changed what was kept, the object keeps its
// old resourceVersion too, so that a later Update conflicts instead of
// overwriting that change.
package write
