package write

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/filter"
	"github.com/opsgen/opsgen/runtime/window"
)

// Filtered returns a client whose writes to objects and to their status are
// recorded like typed writes, for code that takes a client.Client. Callers get
// the results and errors that c would give: nothing is skipped or retried, except
// that an unlocked patch or apply is first tried locked, and is sent as given,
// unfiltered, if that conflicts. Reads, other subresources and writes outside a
// pass go straight to c.
func Filtered(c client.Client) client.Client {
	if _, ok := c.(filtered); ok {
		return c
	}
	return filtered{c}
}

type filtered struct{ client.Client }

// recorded returns nil if the write is to pass through.
func recorded[O any](ctx context.Context, c client.Client, obj client.Object, in intent, opts []O) *operation {
	if ctx.Value(sendingKey{}) != nil || filter.From(ctx) == nil {
		return nil
	}
	op, err := begin(ctx, Kind{Client: c, StatusSubresource: true}, obj, in, nil)
	if err != nil || op.pass == nil {
		return nil
	}
	// A write to a custom resource changes status only if that is no subresource.
	if group := op.gvk.Group; in == toObject && strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io") {
		op.sections |= window.Status
	}
	op.wake = slices.ContainsFunc(opts, func(o O) bool { return any(o) == WakeOption{} })
	return op
}

// forward sends a caller's own request, which decodes its response into the caller's object.
func (op *operation) forward(ctx context.Context, r request, do func(context.Context, *probe) error) error {
	if r.uid = op.like.GetUID(); r.verb != window.Created {
		if r.before = op.known(); r.uid == "" && r.before != nil {
			r.uid = r.before.GetUID()
		}
	}
	r.do = func(ctx context.Context, p *probe) (client.Object, error) {
		if err := do(ctx, p); err != nil {
			return nil, err
		}
		return clone(op.like), nil
	}
	_, err := op.send(ctx, r)
	return err
}

func (f filtered) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	op := recorded(ctx, f.Client, obj, toCreate, opts)
	if op == nil {
		return f.Client.Create(ctx, obj, opts...)
	}
	return op.forward(ctx, request{verb: window.Created}, func(ctx context.Context, p *probe) error {
		return f.Client.Create(ctx, obj, with(opts, p)...)
	})
}

func (f filtered) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	op := recorded(ctx, f.Client, obj, toDelete, opts)
	if op == nil {
		return f.Client.Delete(ctx, obj, opts...)
	}
	return op.delete(ctx, opts)
}

func (f filtered) Update(ctx context.Context, obj client.Object, opts ...client.UpdateOption) error {
	return forwardUpdate(ctx, f.Client, obj, toObject, opts, f.Client.Update)
}

func (f filtered) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	return forwardPatch(ctx, f.Client, obj, patch, toObject, opts, f.Client.Patch)
}

func (f filtered) Apply(ctx context.Context, config runtime.ApplyConfiguration, opts ...client.ApplyOption) error {
	return forwardApply(ctx, f.Client, config, toObject, opts, f.Client.Apply)
}

func (f filtered) Status() client.SubResourceWriter {
	return filteredStatus{SubResourceWriter: f.Client.Status(), client: f.Client}
}

func (f filtered) SubResource(name string) client.SubResourceClient {
	inner := f.Client.SubResource(name)
	if name != "status" {
		return inner
	}
	return struct {
		client.SubResourceReader
		client.SubResourceWriter
	}{inner, filteredStatus{SubResourceWriter: inner, client: f.Client}}
}

// filteredStatus leaves alone a write that has a body of its own, since the
// response then goes into that body.
type filteredStatus struct {
	client.SubResourceWriter
	client client.Client
}

func (s filteredStatus) Update(ctx context.Context, obj client.Object, opts ...client.SubResourceUpdateOption) error {
	if (&client.SubResourceUpdateOptions{}).ApplyOptions(opts).SubResourceBody != nil {
		return s.SubResourceWriter.Update(ctx, obj, opts...)
	}
	return forwardUpdate(ctx, s.client, obj, toStatus, opts, s.SubResourceWriter.Update)
}

func (s filteredStatus) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.SubResourcePatchOption) error {
	if (&client.SubResourcePatchOptions{}).ApplyOptions(opts).SubResourceBody != nil {
		return s.SubResourceWriter.Patch(ctx, obj, patch, opts...)
	}
	return forwardPatch(ctx, s.client, obj, patch, toStatus, opts, s.SubResourceWriter.Patch)
}

func (s filteredStatus) Apply(ctx context.Context, config runtime.ApplyConfiguration, opts ...client.SubResourceApplyOption) error {
	if (&client.SubResourceApplyOptions{}).ApplyOpts(opts).SubResourceBody != nil {
		return s.SubResourceWriter.Apply(ctx, config, opts...)
	}
	return forwardApply(ctx, s.client, config, toStatus, opts, s.SubResourceWriter.Apply)
}

func forwardUpdate[O any](ctx context.Context, c client.Client, obj client.Object, in intent, opts []O,
	update func(context.Context, client.Object, ...O) error,
) error {
	op := recorded(ctx, c, obj, in, opts)
	if op == nil {
		return update(ctx, obj, opts...)
	}
	return op.forward(ctx, request{base: lockable(obj.GetResourceVersion())}, func(ctx context.Context, p *probe) error {
		return update(ctx, obj, with(opts, p)...)
	})
}
