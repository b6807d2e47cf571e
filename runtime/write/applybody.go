package write

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
)

// lastApply is the last apply of one Go object.
type lastApply struct {
	owner  string
	status bool
	body   fields.Tree
	// left is the stored object that the apply put into the Go object.
	left client.Object
}

// typedBody returns what the caller set in its object. If the object came from
// the server, that is what the owner has applied before and what was edited since.
func (a *application) typedBody(ctx context.Context) (fields.Tree, error) {
	last := a.origin.lastApply
	if last != nil && (last.owner != a.owner || last.status != a.status) {
		last = nil
	}
	if last != nil && !fields.Differ(last.left, a.like, a.sections) {
		return maps.Clone(last.body), nil
	}
	body, err := fields.EncodeSet(a.like)
	if err != nil || a.like.GetCreationTimestamp().Time.IsZero() {
		return body, err
	}
	current, _ := a.current(ctx)
	was, known := a.unedited(current)
	managed := a.like.GetManagedFields()
	if !known || len(managed) == 0 || a.takeOver != nil {
		// Caches often strip managedFields.
		live, err := a.liveOrNil(ctx)
		if err != nil || live == nil {
			return body, err
		}
		if len(managed) == 0 && last != nil && fields.Differ(last.left, live, a.sections) {
			return body, nil // someone may have taken fields that are to be taken back
		}
		if managed = live.GetManagedFields(); !known {
			was = live
		}
	}
	mine := func(e *metav1.ManagedFieldsEntry) bool { return a.owns(e) || a.adopts(e) }
	// Fields may have other names in another API version, and leaving one out would remove it.
	if len(managed) == 0 || slices.ContainsFunc(managed, func(e metav1.ManagedFieldsEntry) bool {
		return mine(&e) && e.APIVersion != a.gvk.GroupVersion().String()
	}) {
		return body, nil
	}
	stored, errStored := fields.EncodeSet(was)
	ours, errOurs := fields.OwnedBy(managed, mine)
	all, errAll := fields.OwnedBy(managed, func(*metav1.ManagedFieldsEntry) bool { return true })
	return fields.Claims(body, stored, ours, all), errors.Join(errStored, errOurs, errAll)
}

// unedited returns the applied sections of the caller's object as they came from the server.
func (a *application) unedited(current client.Object) (was client.Object, known bool) {
	was = a.target()
	for i, p := range fields.Parts(a.like) {
		if !a.inSections(&p) {
			continue
		}
		from := a.ancestor(i, current)
		if from == nil || from.GetResourceVersion() == "" {
			return nil, false
		}
		p.Copy(was, from)
	}
	return was, true
}

// decodeConfig returns an apply configuration's JSON, and the metadata in it.
func decodeConfig(config runtime.ApplyConfiguration) (body fields.Tree, meta *metav1.PartialObjectMetadata, err error) {
	data, err := json.Marshal(config)
	if err != nil {
		return nil, nil, err
	}
	meta = &metav1.PartialObjectMetadata{}
	err = errors.Join(kjson.Unmarshal(data, &body), kjson.Unmarshal(data, meta))
	return body, meta, err
}

// trim leaves in body only what the apply may own, and what names the object.
func (a *application) trim(body fields.Tree) {
	metadata := fields.Tree{}
	if given, _ := body["metadata"].(fields.Tree); !a.status {
		for _, name := range [...]string{"generateName", "labels", "annotations", "finalizers", "ownerReferences"} {
			if value, ok := given[name]; ok {
				metadata[name] = value
			}
		}
	}
	if metadata["name"] = a.ref.Name; a.ref.Namespace != "" {
		metadata["namespace"] = a.ref.Namespace
	}
	for name := range body {
		if fields.SectionOf(name)&a.sections == 0 {
			delete(body, name)
		}
	}
	body["apiVersion"], body["kind"] = a.gvk.ToAPIVersionAndKind()
	body["metadata"] = metadata
	if a.ref.GroupKind == (schema.GroupKind{Kind: "Secret"}) {
		foldStringData(body)
	}
}

// foldStringData moves a Secret's stringData into data. The server would do the
// same, but then not remove a key that a later apply leaves out.
func foldStringData(body fields.Tree) {
	texts, _ := body["stringData"].(fields.Tree)
	if len(texts) == 0 {
		return
	}
	data := fields.Tree{}
	given, _ := body["data"].(fields.Tree)
	maps.Copy(data, given)
	for key, text := range texts {
		s, _ := text.(string)
		data[key] = []byte(s)
	}
	body["data"] = data
	delete(body, "stringData")
}

// pinned encodes body with the uid and version of on, if any, as preconditions.
func pinned(body fields.Tree, on client.Object) ([]byte, error) {
	metadata, _ := body["metadata"].(fields.Tree)
	metadata = maps.Clone(metadata)
	if uid := on.GetUID(); uid != "" {
		metadata["uid"] = uid
	}
	if version := lockable(on.GetResourceVersion()); version != "" {
		metadata["resourceVersion"] = version
	}
	body = maps.Clone(body)
	body["metadata"] = metadata
	return json.Marshal(body)
}
