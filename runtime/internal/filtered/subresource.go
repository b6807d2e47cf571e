package filtered

import (
	"context"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/window"
)

// subresource records writes to status and scale, and evictions. Others pass through.
type subresource struct {
	client.SubResourceReader
	client.SubResourceWriter
	client client.Client
	name   string
}

// beginSubresource is begin for an update or patch. body is the request's own, or nil if that is obj.
func beginSubresource[O any](ctx context.Context, s subresource, obj, body client.Object, opts []O) call[O] {
	switch {
	case s.name == "status" && body == nil:
		return begin(ctx, s.client, obj, toStatus, opts)
	case s.name == "scale" && body != nil:
		c := begin(ctx, s.client, obj, toScale, opts)
		c.answer = body
		return c
	}
	return call[O]{opts: opts, obj: obj, answer: obj}
}

func (s subresource) Create(ctx context.Context, obj, body client.Object, opts ...client.SubResourceCreateOption) error {
	create := func(ctx context.Context, obj client.Object, opts ...client.SubResourceCreateOption) error {
		return s.SubResourceWriter.Create(ctx, obj, body, opts...)
	}
	eviction, _ := body.(*policyv1.Eviction)
	if dryRun := eviction != nil && eviction.DeleteOptions != nil && len(eviction.DeleteOptions.DryRun) > 0; dryRun || s.name != "eviction" {
		return create(ctx, obj, opts...)
	}
	return begin(ctx, s.client, obj, toDelete, opts).send(ctx, window.Deleted, "", create)
}

func (s subresource) Update(ctx context.Context, obj client.Object, opts ...client.SubResourceUpdateOption) error {
	c := beginSubresource(ctx, s, obj, (&client.SubResourceUpdateOptions{}).ApplyOptions(opts).SubResourceBody, opts)
	if c.Intent == toScale {
		return c.sendWhole(ctx, s.SubResourceWriter.Update)
	}
	return c.send(ctx, window.Updated, obj.GetResourceVersion(), s.SubResourceWriter.Update)
}

func (s subresource) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.SubResourcePatchOption) error {
	c := beginSubresource(ctx, s, obj, (&client.SubResourcePatchOptions{}).ApplyOptions(opts).SubResourceBody, opts)
	return c.patch(ctx, patch, s.SubResourceWriter.Patch)
}

func (s subresource) Apply(ctx context.Context, config runtime.ApplyConfiguration, opts ...client.SubResourceApplyOption) error {
	if s.name != "status" || (&client.SubResourceApplyOptions{}).ApplyOpts(opts).SubResourceBody != nil {
		return s.SubResourceWriter.Apply(ctx, config, opts...)
	}
	return apply(ctx, s.client, config, toStatus, opts, s.SubResourceWriter.Apply)
}
