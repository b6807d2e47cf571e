package filtered

import (
	"context"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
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
	if newest := c.Newest(); version == "" && newest != nil {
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

// members keeps values as they were written, so that numbers lose no digits.
type members = map[string]json.RawMessage

// readLock returns the version that a patch is locked on, or else how to lock
// it. It returns neither for a patch that has to go as it is.
func readLock(typ types.PatchType, data []byte) (given string, lock func(version string) ([]byte, error)) {
	if typ == types.JSONPatchType {
		return readJSONPatchLock(data)
	}
	if typ == types.ApplyPatchType && !json.Valid(data) {
		data, _ = yaml.YAMLToJSONStrict(data) // the server will report it
	}
	var top members
	metadata := members{}
	if json.Unmarshal(data, &top) != nil || top == nil ||
		top["metadata"] != nil && (json.Unmarshal(top["metadata"], &metadata) != nil || metadata == nil) {
		return "", nil
	}
	if raw, ok := metadata["resourceVersion"]; ok {
		_ = json.Unmarshal(raw, &given) // anything but a string is no lock
		return given, nil
	}
	return "", func(version string) (_ []byte, err error) {
		if metadata["resourceVersion"], err = fields.Marshal(version); err == nil {
			top["metadata"], err = fields.Marshal(metadata)
		}
		if err != nil {
			return nil, err
		}
		return fields.Marshal(top)
	}
}

func readJSONPatchLock(data []byte) (given string, lock func(version string) ([]byte, error)) {
	const path = "/metadata/resourceVersion"
	type step struct {
		Op    string          `json:"op"`
		Path  string          `json:"path"`
		Value json.RawMessage `json:"value"`
	}
	var (
		steps []step
		raw   []json.RawMessage
	)
	if json.Unmarshal(data, &steps) != nil || json.Unmarshal(data, &raw) != nil || len(steps) >= fields.MaxOperations {
		return "", nil
	}
	for _, s := range slices.Backward(steps) {
		if s.Op != "test" && (s.Path == path || s.Path == "/metadata" || s.Path == "") {
			if s.Path == path && (s.Op == "add" || s.Op == "replace") {
				_ = json.Unmarshal(s.Value, &given) // anything but a string is no lock
			}
			return given, nil
		}
	}
	return "", func(version string) ([]byte, error) {
		last, err := fields.Marshal(fields.Tree{"op": "replace", "path": path, "value": version})
		if err != nil {
			return nil, err
		}
		return fields.Marshal(append(slices.Clip(raw), last))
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
