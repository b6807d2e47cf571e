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

// call is one write of a caller's, whose options are of type O. If it has no
// pass, it goes through unrecorded.
type call[O any] struct {
	record.Writer
	opts []O
	// apply says that the request is a server-side apply.
	apply bool
	// obj names the object, and answer takes the response. Only for a subresource do they differ.
	obj, answer client.Object
}

// request is a method of the wrapped client, such as Create.
type request[O any] = func(context.Context, client.Object, ...O) error

func begin[O any](ctx context.Context, inner client.Client, obj client.Object, intent record.Intent, opts []O) call[O] {
	c := call[O]{opts: opts, obj: obj, answer: obj}
	// A request that has a probe is being recorded already.
	if filter.From(ctx) != nil && !has[*record.Probe](opts) {
		c.Target, _ = lookup.For(ctx, inner, obj) // the request will report it
		c.Intent, c.Wake = intent, has[interface{ wakes() }](opts)
	}
	return c
}

func has[Wanted, O any](opts []O) bool {
	return slices.ContainsFunc(opts, func(o O) bool { _, ok := any(o).(Wanted); return ok })
}

// send makes the request, which is locked on base unless that is empty.
func (c call[O]) send(ctx context.Context, verb window.Verb, base string, do request[O]) error {
	if c.Pass == nil {
		return do(ctx, c.obj, c.opts...)
	}
	r := record.Request{Verb: verb, Base: record.Lock(base), UID: c.obj.GetUID(), GenerateName: c.obj.GetGenerateName(), Apply: c.apply}
	if verb != window.Created {
		r.Before = c.Newest().Object
	}
	_, err := c.Send(r, func(probe *record.Probe) (client.Object, error) {
		if err := do(ctx, c.obj, record.Added(c.opts, probe)...); err != nil || verb == window.Deleted {
			return nil, err
		}
		if c.Intent == toScale {
			return record.Scaled(c.answer), nil
		}
		return fields.Clone(c.answer), nil
	})
	return err
}

// Create implements client.Client.
func (f Client) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	return begin(ctx, f.Client, obj, toCreate, opts).send(ctx, window.Created, "", f.Client.Create)
}

// Delete implements client.Client.
func (f Client) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	return begin(ctx, f.Client, obj, toDelete, opts).send(ctx, window.Deleted, "", f.Client.Delete)
}

// Update implements client.Client.
func (f Client) Update(ctx context.Context, obj client.Object, opts ...client.UpdateOption) error {
	return begin(ctx, f.Client, obj, toObject, opts).send(ctx, window.Updated, obj.GetResourceVersion(), f.Client.Update)
}

// Patch implements client.Client.
func (f Client) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	return begin(ctx, f.Client, obj, toObject, opts).patch(ctx, patch, f.Client.Patch)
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
	return subresource{SubResourceReader: inner, SubResourceWriter: inner, client: f.Client, name: name}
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
