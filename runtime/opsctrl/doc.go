// Package opsctrl builds controllers that their own typed writes do not wake.
//
// [NewControllerManagedBy] replaces controller-runtime's function of that name.
// Writes made during Reconcile through opsgen's generated clients, or through
// write.Filtered, are recorded for the request being reconciled. An event that
// provably shows such a write and nothing else does not enqueue that request
// again; every other event, request and controller is unaffected. The request's
// next reconcile waits until the cache holds its writes.
//
// A reconciler may count on such an event for its next step, so by default one
// more reconcile, a follow-up, takes its place. [Builder.OnePass] turns that off.
//
// A controller that is put together another way uses a [Filter].
package opsctrl
