package filtered

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/filter"
	"github.com/opsgen/opsgen/runtime/internal/record"
	"github.com/opsgen/opsgen/runtime/window"
)

// lockFirst sends a request that the caller did not lock. Only a lock proves that
// an event is an echo, so it is first locked on the caller's version, or failing
// that the pass's. After a conflict it goes as given, and its event is delivered.
// send is to lock on version unless that is empty.
func (c call[O]) lockFirst(ctx context.Context, send func(version string) error) error {
	version := record.Lock(c.answer.GetResourceVersion())
	if newest := c.Newest().Object; version == "" && newest != nil {
		version = newest.GetResourceVersion()
	} else if version == "" && c.Wake {
		// Without a version a no-op looks like a change, and would wake for ever.
		if live, err := c.Live(ctx); err == nil {
			version = live.Object.GetResourceVersion()
		}
	}
	err := send(version)
	if version != "" && record.VersionConflict(err) {
		return send("")
	}
	return err
}

// sendWhole sends a request whose body is c.answer, and which needs no lock.
func (c call[O]) sendWhole(ctx context.Context, do request[O]) error {
	if version := c.answer.GetResourceVersion(); version != "" || c.Pass == nil {
		return c.send(ctx, window.Updated, version, do)
	}
	return c.lockFirst(ctx, func(version string) error {
		c.answer.SetResourceVersion(version)
		err := c.send(ctx, window.Updated, version, do)
		if err != nil {
			c.answer.SetResourceVersion("")
		}
		return err
	})
}

func (c call[O]) patch(ctx context.Context, patch client.Patch, do func(context.Context, client.Object, client.Patch, ...O) error) error {
	if c.Pass == nil {
		return do(ctx, c.obj, patch, c.opts...)
	}
	data, err := patch.Data(c.answer)
	if err != nil {
		return err
	}
	c.apply = patch.Type() == types.ApplyPatchType && c.Intent != toScale
	given, lock := readLock(patch.Type(), data)
	send := func(version string) error {
		return c.send(ctx, window.Updated, version, func(ctx context.Context, obj client.Object, opts ...O) error {
			if lock == nil || version == "" {
				return do(ctx, obj, client.RawPatch(patch.Type(), data), opts...)
			}
			locked, _ := lock(version) // it was JSON before
			return do(ctx, obj, client.RawPatch(patch.Type(), locked), opts...)
		})
	}
	if lock == nil {
		return send(given)
	}
	return c.lockFirst(ctx, send)
}

// readLock returns the version that a patch is locked on, or else how to lock
// it. It returns neither for a patch that has to go as it is.
func readLock(typ types.PatchType, data []byte) (given string, lock func(version string) ([]byte, error)) {
	if typ == types.ApplyPatchType {
		data, _ = yaml.ToJSON(data) // the server will report it
	}
	var steps fields.Patch
	var tree fields.Tree
	switch {
	case typ == types.JSONPatchType && kjson.Unmarshal(data, &steps) == nil && len(steps) < fields.MaxOperations:
		for _, step := range slices.Backward(steps) {
			if path := step["path"]; step["op"] != "test" && (path == "/metadata/resourceVersion" || path == "/metadata" || path == "") {
				given, _ = step["value"].(string) // anything but a string is no lock
				return given, nil
			}
		}
		return "", steps.Encode
	case typ == types.JSONPatchType || kjson.Unmarshal(data, &tree) != nil || tree == nil:
		return "", nil
	}
	metadata, isTree := tree["metadata"].(fields.Tree)
	_, hasMetadata := tree["metadata"]
	if version, locked := metadata["resourceVersion"]; locked || hasMetadata && !isTree {
		given, _ = version.(string)
		return given, nil
	}
	return "", func(version string) ([]byte, error) {
		_ = unstructured.SetNestedField(tree, version, "metadata", "resourceVersion") // metadata is an object, or absent
		return fields.Marshal(tree)
	}
}

func apply[O any](ctx context.Context, inner client.Client, config runtime.ApplyConfiguration, intent record.Intent, opts []O,
	send func(context.Context, runtime.ApplyConfiguration, ...O) error,
) error {
	// A configuration has no getters, so a copy of it stands in for the object.
	obj := &unstructured.Unstructured{}
	if filter.From(ctx) == nil || fields.Convert(config, obj) != nil {
		return send(ctx, config, opts...)
	}
	c, given := begin(ctx, inner, obj, intent, opts), obj.GetResourceVersion()
	c.apply = true
	return c.sendWhole(ctx, func(ctx context.Context, _ client.Object, opts ...O) error {
		setVersion(config, obj.GetResourceVersion())
		if err := send(ctx, config, opts...); err != nil {
			setVersion(config, given)
			return err
		}
		return fields.Convert(config, obj)
	})
}

// setVersion sets or clears the resourceVersion of a configuration, which has been seen to be JSON.
func setVersion(config runtime.ApplyConfiguration, version string) {
	if u, loose := config.(client.Object); loose {
		u.SetResourceVersion(version)
	} else if version == "" {
		_ = fields.Convert(fields.Tree{"metadata": fields.Tree{"resourceVersion": nil}}, config)
	} else {
		_ = fields.Convert(fields.Tree{"metadata": fields.Tree{"resourceVersion": version}}, config)
	}
}
