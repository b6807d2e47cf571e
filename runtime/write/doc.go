// Package write holds the operations behind opsgen's generated clients.
//
// A generated client binds a [Client] to one kind. Programs use it with the
// options of this package, such as [Wake] and [ControlledBy]. [Unstructured]
// gives the same methods for a kind with no Go type, and [Filtered] serves code
// that takes a client.Client.
//
// Every operation works on any client.Client. Inside a reconcile of a controller
// built with package opsctrl, a write is also recorded, so that its event does
// not wake that request again. Anywhere else it is just a write.
//
// A write stores what the plain client would, and is not sent if it would change
// nothing. To tell, opsgen compares with the cached object if the controller
// watches it with For or Owns. Otherwise it reads the object from the server.
//
// A write refreshes the caller's object, but keeps unsaved edits outside what it
// wrote. If another writer has changed what was kept, the object keeps its old
// resourceVersion too, so that a later Update conflicts instead of overwriting
// that change. A write that fails leaves the object as it was.
package write
