package write

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/labels"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
	"github.com/opsgen/opsgen/runtime/window"
)

// LastAppliedAnnotation holds the spec that RecordAppliedSpec stored, as
// {"version":1,"spec":...}.
const LastAppliedAnnotation = "opsgen.github.io/last-applied-spec"

const (
	kubectlAnnotation  = "kubectl.kubernetes.io/last-applied-configuration"
	lastAppliedVersion = 1
)

type lastApplied struct {
	Version int             `json:"version"`
	Spec    json.RawMessage `json:"spec"`
}

// LastAppliedSpec returns the spec that was last recorded on obj, or nil if none
// was. Fields that S has since lost are ignored, and fields that it has gained are zero.
func LastAppliedSpec[S any](obj client.Object) (*S, error) {
	text, ok := obj.GetAnnotations()[LastAppliedAnnotation]
	if !ok {
		return nil, nil
	}
	var record lastApplied
	spec := new(S)
	err := kjson.Unmarshal([]byte(text), &record)
	switch {
	case err != nil:
	case record.Version > lastAppliedVersion:
		err = fmt.Errorf("its format version %d needs a newer opsgen", record.Version)
	case record.Version != lastAppliedVersion || record.Spec == nil:
		err = errors.New("it lacks a version or a spec")
	default:
		err = kjson.Unmarshal(record.Spec, spec)
	}
	if err != nil {
		return nil, unreadable(obj, err)
	}
	return spec, nil
}

func unreadable(obj client.Object, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot read annotation %s of %s: %w; RecordAppliedSpec replaces it", LastAppliedAnnotation, client.ObjectKeyFromObject(obj), err)
}

// SpecChanged reports whether obj's spec differs from the one last recorded. It
// does if none was, and if the record cannot be read.
func (c Client[T]) SpecChanged(obj T) (bool, error) {
	spec, err := LastAppliedSpec[fields.Value](obj)
	if spec == nil {
		return true, err
	}
	// Decoding drops the fields that the Go type has lost since.
	last, err := fields.Decode(fields.Tree{"spec": *spec}, obj)
	return err != nil || !fields.SameJSON(specOf(last), specOf(obj)), unreadable(obj, err)
}

// specOf returns obj's spec. A nil one is recorded as an empty one.
func specOf(obj client.Object) json.RawMessage {
	var members struct {
		Spec json.RawMessage `json:"spec"`
	}
	if fields.Convert(obj, &members) != nil || members.Spec == nil {
		return json.RawMessage("{}")
	}
	return members.Spec
}

// RecordAppliedSpec stores obj's spec in [LastAppliedAnnotation]. It does so even
// if the stored spec has moved on: this is the one that was acted on.
func (c Client[T]) RecordAppliedSpec(ctx context.Context, obj T, opts ...Option) error {
	w, err := c.begin(ctx, method{"RecordAppliedSpec", "metadata", window.Metadata, patchOptions}, obj, opts)
	if err != nil {
		return err
	}
	text, err := json.Marshal(lastApplied{Version: lastAppliedVersion, Spec: specOf(obj)})
	if err != nil {
		return err
	}
	annotated := func(o client.Object) map[string]string {
		return labels.Merge(o.GetAnnotations(), labels.Set{LastAppliedAnnotation: string(text)})
	}
	if validation.ValidateAnnotationsSize(annotated(obj)) != nil {
		return w.Errorf("the spec takes %d bytes, so the annotations would pass Kubernetes' limit of %d; "+
			"keep what cleanup needs in status instead", len(text), validation.TotalAnnotationSizeLimitB)
	}
	return w.setField(ctx, obj, w.patchField, func(o client.Object) { o.SetAnnotations(annotated(o)) })
}

// ChildAnnotations returns a copy of obj's annotations that is fit for the
// objects it owns: without [LastAppliedAnnotation] or kubectl's counterpart.
func ChildAnnotations(obj client.Object) map[string]string {
	annotations := maps.Clone(obj.GetAnnotations())
	delete(annotations, LastAppliedAnnotation)
	delete(annotations, kubectlAnnotation)
	return annotations
}
