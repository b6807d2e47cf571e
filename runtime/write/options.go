package write

import (
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Option changes how one write behaves.
type Option interface{ apply(*options) }

type options struct {
	wake, noRetry, noForce, dryRun bool
	takeOver                       []string
}

type optionFunc func(*options)

func (f optionFunc) apply(o *options) { f(o) }

// NoRetry makes a patch, apply or commit return its first conflict.
func NoRetry() Option { return optionFunc(func(o *options) { o.noRetry = true }) }

// NoForce makes an apply fail with a conflict instead of taking fields from another manager.
func NoForce() Option { return optionFunc(func(o *options) { o.noForce = true }) }

// DryRun has the server check a write without storing it. The caller's object
// shows what would have been stored.
func DryRun() Option { return optionFunc(func(o *options) { o.dryRun = true }) }

// TakeOver makes an apply first adopt the fields that the named managers wrote
// with Create, Update or Patch, so that leaving a field out removes it. Unless a
// controller set a field owner, its manager is the name of its binary.
func TakeOver(managers ...string) Option {
	return optionFunc(func(o *options) { o.takeOver = append(o.takeOver, managers...) })
}

// Wake makes the request run once more if the write changes something. Use it
// where a reconciler takes one step and counts on its own event for the next.
func Wake() WakeOption { return WakeOption{} }

// WakeOption is an [Option], and also an option to the writes of a [Filtered] client.
type WakeOption struct{}

func (WakeOption) apply(o *options) { o.wake = true }

// ApplyToCreate implements client.CreateOption.
func (WakeOption) ApplyToCreate(*client.CreateOptions) {}

// ApplyToUpdate implements client.UpdateOption.
func (WakeOption) ApplyToUpdate(*client.UpdateOptions) {}

// ApplyToPatch implements client.PatchOption.
func (WakeOption) ApplyToPatch(*client.PatchOptions) {}

// ApplyToApply implements client.ApplyOption.
func (WakeOption) ApplyToApply(*client.ApplyOptions) {}

// ApplyToSubResourceUpdate implements client.SubResourceUpdateOption.
func (WakeOption) ApplyToSubResourceUpdate(*client.SubResourceUpdateOptions) {}

// ApplyToSubResourcePatch implements client.SubResourcePatchOption.
func (WakeOption) ApplyToSubResourcePatch(*client.SubResourcePatchOptions) {}

// ApplyToSubResourceApply implements client.SubResourceApplyOption.
func (WakeOption) ApplyToSubResourceApply(*client.SubResourceApplyOptions) {}
