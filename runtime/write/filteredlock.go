package write

import (
	"context"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/opsgen/opsgen/runtime/internal/filter"
)

// tryLocked sends a request that the caller did not lock: first locked on the
// caller's version, or failing that the pass's, and after a conflict as given.
// do is to lock on version unless that is empty.
func (op *operation) tryLocked(ctx context.Context, do func(ctx context.Context, p *probe, version string) error) error {
	version := lockable(op.like.GetResourceVersion())
	if known := op.known(); version == "" && known != nil {
		version = known.GetResourceVersion()
	} else if version == "" && op.wake {
		// Without a version a no-op looks like a change, and would wake for ever.
		if live := op.address(&unstructured.Unstructured{}); op.readLive(ctx, live) == nil {
			version = live.GetResourceVersion()
		}
	}
	send := func(version string) error {
		return op.forward(ctx, request{base: version}, func(ctx context.Context, p *probe) error { return do(ctx, p, version) })
	}
	err := send(version)
	if version != "" && versionConflict(err) {
		err = send("")
	}
	return err
}

func forwardPatch[O any](ctx context.Context, c client.Client, obj client.Object, patch client.Patch, in intent, opts []O,
	send func(context.Context, client.Object, client.Patch, ...O) error,
) error {
	op := recorded(ctx, c, obj, in, opts)
	if op == nil {
		return send(ctx, obj, patch, opts...)
	}
	data, err := patch.Data(obj)
	if err != nil {
		return err
	}
	op.applying = patch.Type() == types.ApplyPatchType
	given, lock := readLock(patch.Type(), data)
	do := func(ctx context.Context, p *probe, version string) error {
		body := data
		if version != "" {
			if body, err = lock(version); err != nil {
				return err
			}
		}
		return send(ctx, obj, client.RawPatch(patch.Type(), body), with(opts, p)...)
	}
	if lock != nil {
		return op.tryLocked(ctx, do)
	}
	return op.forward(ctx, request{base: lockable(given)}, func(ctx context.Context, p *probe) error { return do(ctx, p, "") })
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
		if metadata["resourceVersion"], err = json.Marshal(version); err == nil {
			top["metadata"], err = json.Marshal(metadata)
		}
		if err != nil {
			return nil, err
		}
		return json.Marshal(top)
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
	if json.Unmarshal(data, &steps) != nil || json.Unmarshal(data, &raw) != nil {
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
		last, err := json.Marshal(map[string]string{"op": "replace", "path": path, "value": version})
		if err != nil {
			return nil, err
		}
		return json.Marshal(append(slices.Clip(raw), last))
	}
}

func forwardApply[O any](ctx context.Context, c client.Client, config runtime.ApplyConfiguration, in intent, opts []O,
	send func(context.Context, runtime.ApplyConfiguration, ...O) error,
) error {
	var op *operation
	// The configuration takes the response, and a copy of it stands in for the object.
	obj := &unstructured.Unstructured{}
	if filter.From(ctx) != nil && readConfig(config, obj) == nil {
		op = recorded(ctx, c, obj, in, opts)
	}
	if op == nil {
		return send(ctx, config, opts...)
	}
	op.applying = true
	do := func(ctx context.Context, p *probe, version string) error {
		if version != "" {
			if err := setVersion(config, &version); err != nil {
				return err
			}
		}
		err := send(ctx, config, with(opts, p)...)
		if err == nil {
			return readConfig(config, obj)
		}
		if version != "" {
			_ = setVersion(config, nil) // it has just worked
		}
		return err
	}
	if obj.GetResourceVersion() == "" {
		return op.tryLocked(ctx, do)
	}
	return op.forward(ctx, request{base: lockable(obj.GetResourceVersion())}, func(ctx context.Context, p *probe) error { return do(ctx, p, "") })
}

func readConfig(config runtime.ApplyConfiguration, obj *unstructured.Unstructured) error {
	data, err := json.Marshal(config)
	if err != nil {
		return err
	}
	return obj.UnmarshalJSON(data)
}

// setVersion sets or, with nil, clears a configuration's resourceVersion.
func setVersion(config runtime.ApplyConfiguration, version *string) error {
	if u, ok := config.(runtime.Unstructured); ok {
		if version == nil {
			unstructured.RemoveNestedField(u.UnstructuredContent(), "metadata", "resourceVersion")
			return nil
		}
		return unstructured.SetNestedField(u.UnstructuredContent(), *version, "metadata", "resourceVersion")
	}
	data, err := json.Marshal(map[string]map[string]*string{"metadata": {"resourceVersion": version}})
	if err != nil {
		return err
	}
	return json.Unmarshal(data, config)
}
