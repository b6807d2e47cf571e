package write

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/filtered"
)

// Option changes how one write behaves. Every method takes [Wake], [DryRun] and
// [Report]. Any other option is an error on a method that cannot use it.
type Option interface {
	option() option
}

type option struct {
	// name is empty if every method takes the option.
	name string
	set  func(*call)
}

func (o option) option() option { return o }

// NoRetry makes a write return its first conflict.
func NoRetry() Option { return option{"NoRetry", func(w *call) { w.noRetry = true }} }

// NoForce makes an apply fail with a conflict instead of taking fields from another manager.
func NoForce() Option { return option{"NoForce", func(w *call) { w.noForce = true }} }

// DryRun has the server check a write without storing it. The caller's object
// shows what would have been stored.
func DryRun() Option { return option{"", func(w *call) { w.DryRun = true }} }

// AlwaysSend sends a write although it changes nothing, which is how objects are
// migrated to a new storage version.
func AlwaysSend() Option { return option{"AlwaysSend", func(w *call) { w.alwaysSend = true }} }

// FieldOwner sets the field manager of a write that is no apply.
func FieldOwner(name string) Option {
	return option{"FieldOwner", func(w *call) { w.FieldOwner = name }}
}

// ControlledBy makes parent the controller of what Create, CreateOrPatch or an
// apply writes. Another controller's object, or a parent in another namespace, is an error.
func ControlledBy(parent client.Object) Option {
	return option{"ControlledBy", func(w *call) { w.parent = parent }}
}

// Into has Apply or ApplyStatus put the stored object into obj, which is of the kind's Go type.
func Into(obj client.Object) Option { return option{"Into", func(w *call) { w.into = obj }} }

// TakeOver makes an apply the only owner of the fields that it sets, where the named
// managers wrote them with Create, Update or Patch. Leaving such a field out of a
// later apply then removes it. Those managers keep all their other fields.
func TakeOver(managers ...string) Option {
	return option{"TakeOver", func(w *call) { w.takeOver = append(w.takeOver, managers...) }}
}

// Outcome is what became of a write.
type Outcome uint8

const (
	// Skipped means that no write reached the server, or that it failed.
	Skipped Outcome = iota
	// Unchanged means that it was sent, and the server changed nothing.
	Unchanged
	// Changed means that it was stored.
	Changed
)

// Report has a write set *outcome, for instance to emit an Event only on a change.
func Report(outcome *Outcome) Option {
	return option{"", func(w *call) { w.outcome, *outcome = outcome, Skipped }}
}

// Wake makes the request run once more, at once, if the write changes something.
// Use it under OnePass, where a reconciler counts on its own event for its next step.
func Wake() WakeOption { return WakeOption{} }

// WakeOption is an [Option], and also an option to the writes of a [Filtered] client.
type WakeOption struct{ filtered.Wake }

func (WakeOption) option() option { return option{"", func(w *call) { w.Wake = true }} }
