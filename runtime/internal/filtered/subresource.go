package filtered

import (
	"context"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/record"
	"github.com/opsgen/opsgen/runtime/window"
)

// subresource records writes to status and scale, and evictions. Others pass through.
type subresource struct {
	client.SubResourceWriter
	client client.Client
	name   string
}

// beginSubresource is begin for an update or patch. body is the request's own, or nil if that is obj.
func beginSubresource[O any](ctx context.Context, s subresource, obj, body client.Object, opts []O) (call, bool) {
	switch {
	case s.name == "status" && body == nil:
		return begin(ctx, s.client, obj, toStatus, opts)
	case s.name == "scale" && body != nil:
		c, ok := begin(ctx, s.client, obj, toScale, opts)
		c.answer = body
		return c, ok
	}
	return call{}, false
}

func (s subresource) Create(ctx context.Context, obj, body client.Object, opts ...client.SubResourceCreateOption) error {
	c, ok := begin(ctx, s.client, obj, toDelete, opts)
	eviction, _ := body.(*policyv1.Eviction)
	dryRun := eviction != nil && eviction.DeleteOptions != nil && len(eviction.DeleteOptions.DryRun) > 0
	if !ok || s.name != "eviction" || dryRun {
		return s.SubResourceWriter.Create(ctx, obj, body, opts...)
	}
	return c.send(ctx, window.Deleted, "", func(ctx context.Context, probe *record.Probe) error {
		return s.SubResourceWriter.Create(ctx, obj, body, record.Added(opts, probe)...)
	})
}

func (s subresource) Update(ctx context.Context, obj client.Object, opts ...client.SubResourceUpdateOption) error {
	c, ok := beginSubresource(ctx, s, obj, (&client.SubResourceUpdateOptions{}).ApplyOptions(opts).SubResourceBody, opts)
	if !ok {
		return s.SubResourceWriter.Update(ctx, obj, opts...)
	}
	update := func(ctx context.Context, probe *record.Probe) error {
		return s.SubResourceWriter.Update(ctx, obj, record.Added(opts, probe)...)
	}
	if version := c.answer.GetResourceVersion(); version != "" || c.intent == toStatus {
		return c.send(ctx, window.Updated, version, update)
	}
	return c.lockFirst(ctx, func(ctx context.Context, version string, probe *record.Probe) error {
		c.answer.SetResourceVersion(version)
		err := update(ctx, probe)
		if err != nil {
			c.answer.SetResourceVersion("")
		}
		return err
	})
}

func (s subresource) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.SubResourcePatchOption) error {
	c, ok := beginSubresource(ctx, s, obj, (&client.SubResourcePatchOptions{}).ApplyOptions(opts).SubResourceBody, opts)
	if !ok {
		return s.SubResourceWriter.Patch(ctx, obj, patch, opts...)
	}
	return c.patch(ctx, patch, func(ctx context.Context, patch client.Patch, probe *record.Probe) error {
		return s.SubResourceWriter.Patch(ctx, obj, patch, record.Added(opts, probe)...)
	})
}

func (s subresource) Apply(ctx context.Context, config runtime.ApplyConfiguration, opts ...client.SubResourceApplyOption) error {
	if s.name != "status" || (&client.SubResourceApplyOptions{}).ApplyOpts(opts).SubResourceBody != nil {
		return s.SubResourceWriter.Apply(ctx, config, opts...)
	}
	return apply(ctx, s.client, config, toStatus, opts, s.SubResourceWriter.Apply)
}
