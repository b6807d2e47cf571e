package write

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/api/validation"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/runtime/internal/fields"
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
		return nil, fmt.Errorf("cannot read annotation %s of %s: %w; RecordAppliedSpec replaces it",
			LastAppliedAnnotation, client.ObjectKeyFromObject(obj), err)
	}
	return spec, nil
}

// SpecChanged reports whether spec, which is obj's, differs from the one last
// recorded. It does if none was, and if the record cannot be read.
func SpecChanged[S any](obj client.Object, spec *S) (bool, error) {
	last, err := LastAppliedSpec[S](obj)
	if last == nil {
		return true, err
	}
	if spec == nil {
		spec = new(S)
	}
	return !fields.Equal(last, spec), nil
}

// RecordAppliedSpec stores spec, which is obj's, in [LastAppliedAnnotation]. It
// does so even if the stored spec has moved on: this is the one that was acted on.
func RecordAppliedSpec[S any](ctx context.Context, k Kind, obj client.Object, spec *S, opts ...Option) error {
	op, err := beginWrite(ctx, k, obj, toMetadata, opts)
	if err != nil {
		return err
	}
	if spec == nil {
		spec = new(S)
	}
	encoded, err := json.Marshal(spec)
	if err != nil {
		return err
	}
	text, err := json.Marshal(lastApplied{Version: lastAppliedVersion, Spec: encoded})
	if err != nil {
		return err
	}
	record := func(want client.Object) error {
		annotations := map[string]string{}
		maps.Copy(annotations, want.GetAnnotations())
		annotations[LastAppliedAnnotation] = string(text)
		if validation.ValidateAnnotationsSize(annotations) != nil {
			return op.errorf("the spec takes %d bytes, so the annotations would pass Kubernetes' limit of %d; "+
				"keep what cleanup needs in status instead", len(text), validation.TotalAnnotationSizeLimitB)
		}
		want.SetAnnotations(annotations)
		return nil
	}
	if err := record(shallow(obj)); err != nil {
		return err
	}
	return op.patch(ctx, change{written: onlyPart("annotations"), edit: record, despite: func(client.Object) bool { return true }})
}

// ChildAnnotations returns a copy of obj's annotations that is fit for the
// objects it owns: without [LastAppliedAnnotation] or kubectl's counterpart.
func ChildAnnotations(obj client.Object) map[string]string {
	annotations := maps.Clone(obj.GetAnnotations())
	delete(annotations, LastAppliedAnnotation)
	delete(annotations, kubectlAnnotation)
	return annotations
}
