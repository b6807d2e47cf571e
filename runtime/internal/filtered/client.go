// Package filtered is the client.Client behind write.Filtered. It sends each
// request as its caller made it, through package record.
package filtered

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/filter"
	"github.com/opsgen/opsgen/runtime/internal/lookup"
	"github.com/opsgen/opsgen/runtime/internal/record"
	"github.com/opsgen/opsgen/runtime/window"
)

// Client records the writes of the client that it wraps.
type Client struct{ client.Client }

var (
	toCreate = record.Intent{Label: "create"}
	toDelete = record.Intent{Label: "delete"}
	toStatus = record.Intent{Label: "status", Sections: window.Status}
	toScale  = record.Intent{Label: "scale", Sections: window.Metadata | window.Spec}
	// Nothing says whether the kind has a status subresource, so status may change too.
	toObject = record.Intent{Label: "object", Sections: window.Whole}
)

// call is one write of a caller's.
type call struct {
	lookup.Target
	intent record.Intent
	// apply says that the request is a server-side apply.
	wake, apply bool
	// obj names the object, and answer takes the response. Only for a subresource do they differ.
	obj, answer client.Object
}

// begin returns false if the write is to pass through unrecorded.
func begin[O any](ctx context.Context, c client.Client, obj client.Object, intent record.Intent, opts []O) (call, bool) {
	if filter.From(ctx) == nil || record.Sending(ctx) {
		return call{}, false
	}
	target, err := lookup.For(ctx, c, obj)
	wake := slices.ContainsFunc(opts, func(o O) bool { _, ok := any(o).(interface{ wakes() }); return ok })
	return call{Target: target, intent: intent, wake: wake, obj: obj, answer: obj}, err == nil && target.Pass != nil
}

// send makes the request, which is locked on base unless that is empty.
func (c call) send(ctx context.Context, verb window.Verb, base string, do func(context.Context, *record.Probe) error) error {
	r := record.Request{Verb: verb, Intent: c.intent, Base: record.Lock(base), UID: c.obj.GetUID(), Wake: c.wake}
	r.GenerateName, r.Apply = c.obj.GetGenerateName(), c.apply
	if verb != window.Created {
		r.Before = c.Newest().Object
	}
	r.Do = func(ctx context.Context, probe *record.Probe) (client.Object, error) {
		if err := do(ctx, probe); err != nil || verb == window.Deleted {
			return nil, err
		}
		if c.intent == toScale {
			return record.Scaled(c.answer, r.Before), nil
		}
		return fields.Clone(c.answer), nil
	}
	_, err := record.Send(ctx, c.Target, r)
	return err
}

// Create implements client.Client.
func (f Client) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	c, ok := begin(ctx, f.Client, obj, toCreate, opts)
	if !ok {
		return f.Client.Create(ctx, obj, opts...)
	}
	return c.send(ctx, window.Created, "", func(ctx context.Context, probe *record.Probe) error {
		return f.Client.Create(ctx, obj, record.Added(opts, probe)...)
	})
}

// Delete implements client.Client.
func (f Client) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	c, ok := begin(ctx, f.Client, obj, toDelete, opts)
	if !ok {
		return f.Client.Delete(ctx, obj, opts...)
	}
	return c.send(ctx, window.Deleted, "", func(ctx context.Context, probe *record.Probe) error {
		return f.Client.Delete(ctx, obj, record.Added(opts, probe)...)
	})
}

// Update implements client.Client.
func (f Client) Update(ctx context.Context, obj client.Object, opts ...client.UpdateOption) error {
	c, ok := begin(ctx, f.Client, obj, toObject, opts)
	if !ok {
		return f.Client.Update(ctx, obj, opts...)
	}
	return c.send(ctx, window.Updated, obj.GetResourceVersion(), func(ctx context.Context, probe *record.Probe) error {
		return f.Client.Update(ctx, obj, record.Added(opts, probe)...)
	})
}

// Patch implements client.Client.
func (f Client) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	c, ok := begin(ctx, f.Client, obj, toObject, opts)
	if !ok {
		return f.Client.Patch(ctx, obj, patch, opts...)
	}
	return c.patch(ctx, patch, func(ctx context.Context, patch client.Patch, probe *record.Probe) error {
		return f.Client.Patch(ctx, obj, patch, record.Added(opts, probe)...)
	})
}

// Apply implements client.Client.
func (f Client) Apply(ctx context.Context, config runtime.ApplyConfiguration, opts ...client.ApplyOption) error {
	return apply(ctx, f.Client, config, toObject, opts, f.Client.Apply)
}

// Status implements client.Client.
func (f Client) Status() client.SubResourceWriter {
	return subresource{SubResourceWriter: f.Client.Status(), client: f.Client, name: "status"}
}

// SubResource implements client.Client.
func (f Client) SubResource(name string) client.SubResourceClient {
	inner := f.Client.SubResource(name)
	return struct {
		client.SubResourceReader
		client.SubResourceWriter
	}{inner, subresource{SubResourceWriter: inner, client: f.Client, name: name}}
}

// Wake is a client option that changes no request, and asks for another pass.
type Wake struct{}

func (Wake) wakes() {}

// ApplyToCreate implements client.CreateOption.
func (Wake) ApplyToCreate(*client.CreateOptions) {}

// ApplyToUpdate implements client.UpdateOption.
func (Wake) ApplyToUpdate(*client.UpdateOptions) {}

// ApplyToPatch implements client.PatchOption.
func (Wake) ApplyToPatch(*client.PatchOptions) {}

// ApplyToApply implements client.ApplyOption.
func (Wake) ApplyToApply(*client.ApplyOptions) {}

// ApplyToSubResourceUpdate implements client.SubResourceUpdateOption.
func (Wake) ApplyToSubResourceUpdate(*client.SubResourceUpdateOptions) {}

// ApplyToSubResourcePatch implements client.SubResourcePatchOption.
func (Wake) ApplyToSubResourcePatch(*client.SubResourcePatchOptions) {}

// ApplyToSubResourceApply implements client.SubResourceApplyOption.
func (Wake) ApplyToSubResourceApply(*client.SubResourceApplyOptions) {}
