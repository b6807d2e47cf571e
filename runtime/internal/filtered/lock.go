package filtered

import (
	"context"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/internal/filter"
	"github.com/opsgen/opsgen/runtime/internal/record"
	"github.com/opsgen/opsgen/runtime/window"
)

// lockFirst sends a request that the caller did not lock. Only a lock proves that
// an event is an echo, so it is first locked on the caller's version, or failing
// that the pass's. After a conflict it goes as given, and its event is delivered.
// do is to lock on version unless that is empty.
func (c call) lockFirst(ctx context.Context, do func(ctx context.Context, version string, probe *record.Probe) error) error {
	version := record.Lock(c.answer.GetResourceVersion())
	if newest := c.Newest().Object; version == "" && newest != nil {
		version = newest.GetResourceVersion()
	} else if version == "" && c.wake {
		// Without a version a no-op looks like a change, and would wake for ever.
		if live, err := c.Live(ctx); err == nil {
			version = live.Object.GetResourceVersion()
		}
	}
	send := func(version string) error {
		return c.send(ctx, window.Updated, version, func(ctx context.Context, probe *record.Probe) error { return do(ctx, version, probe) })
	}
	err := send(version)
	if version != "" && record.VersionConflict(err) {
		return send("")
	}
	return err
}

func (c call) patch(ctx context.Context, patch client.Patch, send func(context.Context, client.Patch, *record.Probe) error) error {
	data, err := patch.Data(c.answer)
	if err != nil {
		return err
	}
	c.apply = patch.Type() == types.ApplyPatchType && c.intent != toScale
	given, lock := readLock(patch.Type(), data)
	if lock == nil {
		return c.send(ctx, window.Updated, given, func(ctx context.Context, probe *record.Probe) error {
			return send(ctx, client.RawPatch(patch.Type(), data), probe)
		})
	}
	return c.lockFirst(ctx, func(ctx context.Context, version string, probe *record.Probe) error {
		body := data
		if version != "" {
			if body, err = lock(version); err != nil {
				return err
			}
		}
		return send(ctx, client.RawPatch(patch.Type(), body), probe)
	})
}

// readLock returns the version that a patch is locked on, or else how to lock
// it. It returns neither for a patch that has to go as it is.
func readLock(typ types.PatchType, data []byte) (given string, lock func(version string) ([]byte, error)) {
	if typ == types.ApplyPatchType && !json.Valid(data) {
		data, _ = yaml.YAMLToJSONStrict(data) // the server will report it
	}
	var (
		steps fields.Patch
		tree  fields.Tree
	)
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
	// The configuration takes the response, and a copy of it stands in for the object.
	obj := &unstructured.Unstructured{}
	if filter.From(ctx) == nil || fields.Convert(config, obj) != nil {
		return send(ctx, config, opts...)
	}
	c, ok := begin(ctx, inner, obj, intent, opts)
	if !ok {
		return send(ctx, config, opts...)
	}
	c.apply = true
	do := func(ctx context.Context, probe *record.Probe) error {
		if err := send(ctx, config, record.Added(opts, probe)...); err != nil {
			return err
		}
		return fields.Convert(config, obj)
	}
	if version := obj.GetResourceVersion(); version != "" {
		return c.send(ctx, window.Updated, version, do)
	}
	return c.lockFirst(ctx, func(ctx context.Context, version string, probe *record.Probe) error {
		if version == "" {
			return do(ctx, probe)
		}
		if err := setVersion(config, &version); err != nil {
			return err
		}
		err := do(ctx, probe)
		if err != nil {
			_ = setVersion(config, nil) // it has just worked
		}
		return err
	})
}

// setVersion sets or, with nil, clears a configuration's resourceVersion.
func setVersion(config runtime.ApplyConfiguration, version *string) error {
	u, loose := config.(runtime.Unstructured)
	switch {
	case !loose:
		return fields.Convert(fields.Tree{"metadata": fields.Tree{"resourceVersion": version}}, config)
	case version == nil:
		unstructured.RemoveNestedField(u.UnstructuredContent(), "metadata", "resourceVersion")
		return nil
	}
	return unstructured.SetNestedField(u.UnstructuredContent(), *version, "metadata", "resourceVersion")
}
