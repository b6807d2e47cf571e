// Package testapi holds the custom resources that the runtime is tested on.
//
// +kubebuilder:object:generate=true
// +groupName=test.opsgen.example
// +versionName=v1
package testapi

//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.21.0 object crd paths=. output:crd:dir=crd

import (
	"path/filepath"
	goruntime "runtime"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
)

// GroupVersion is where the test kinds are served.
var GroupVersion = schema.GroupVersion{Group: "test.opsgen.example", Version: "v1"}

// Scheme returns the built-in kinds and the test kinds.
func Scheme() *runtime.Scheme {
	s := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(s))
	s.AddKnownTypes(GroupVersion, &Gadget{}, &GadgetList{}, &Note{}, &NoteList{})
	metav1.AddToGroupVersion(s, GroupVersion)
	return s
}

// CRDs returns the folder of the test kinds' definitions.
func CRDs() string {
	_, file, _, _ := goruntime.Caller(0)
	return filepath.Join(filepath.Dir(file), "crd")
}

// Gadget has a field for each way in which JSON and Go disagree.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +opsgen:lastApplied
type Gadget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   GadgetSpec   `json:"spec,omitempty"`
	Status GadgetStatus `json:"status,omitempty"`
}

// GadgetSpec keeps unknown fields, to stand for a CRD that is newer than its Go type.
//
// +kubebuilder:pruning:PreserveUnknownFields
type GadgetSpec struct {
	Value string `json:"value,omitempty"`
	// +kubebuilder:default=true
	Enabled bool `json:"enabled,omitempty"`
	// +kubebuilder:default=3
	Retries int32 `json:"retries,omitempty"`
	// +kubebuilder:validation:Minimum=1
	Port int32 `json:"port,omitempty"`
	// +kubebuilder:default=plain
	Style string `json:"style,omitempty"`
	// +kubebuilder:validation:Enum=fast;slow
	Mode  string             `json:"mode,omitempty"`
	Limit *int32             `json:"limit,omitempty"`
	CPU   *resource.Quantity `json:"cpu,omitempty"`
	Tags  []string           `json:"tags,omitempty"`
	Env   map[string]string  `json:"env,omitempty"`
	// +listType=map
	// +listMapKey=name
	Parts []Part `json:"parts,omitempty"`
	// +kubebuilder:pruning:PreserveUnknownFields
	Values *runtime.RawExtension `json:"values,omitempty"`
	Tuning *Tuning               `json:"tuning,omitempty"`
}

// Tuning has one default that a zero may replace, and one that it may not.
type Tuning struct {
	// +kubebuilder:default=5
	Weight int32 `json:"weight,omitempty"`
	// +kubebuilder:default=low
	// +kubebuilder:validation:Enum=low;high
	Level string `json:"level,omitempty"`
}

// Part is a list item that also keeps unknown fields.
//
// +kubebuilder:pruning:PreserveUnknownFields
type Part struct {
	Name string `json:"name"`
	Size int32  `json:"size,omitempty"`
	// +kubebuilder:default=true
	Active bool `json:"active,omitempty"`
}

// GadgetStatus has a required field whose zero is valid.
type GadgetStatus struct {
	Count              int32        `json:"count"`
	Phase              string       `json:"phase,omitempty"`
	Value              string       `json:"value,omitempty"`
	ObservedGeneration int64        `json:"observedGeneration,omitempty"`
	Heartbeat          *metav1.Time `json:"heartbeat,omitempty"`
	Detail             Detail       `json:"detail,omitempty"`
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// +listType=map
	// +listMapKey=type
	Checks []Check `json:"checks,omitempty"`
}

// Detail is a sub-object with a required field.
type Detail struct {
	Total int32  `json:"total"`
	Note  string `json:"note,omitempty"`
}

// Check is a condition of a custom Go type.
type Check struct {
	Type   string `json:"type"`
	Status string `json:"status"`
}

// GadgetList is a list of Gadgets.
//
// +kubebuilder:object:root=true
type GadgetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Gadget `json:"items"`
}

// Note has a pointer for a spec, and a status that is no subresource.
//
// +kubebuilder:object:root=true
type Note struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec *NoteText `json:"spec,omitempty"`
	// +optional
	Status NoteText `json:"status,omitzero"`
}

// NoteText is a Note's spec, and its status.
type NoteText struct {
	Text string `json:"text,omitempty"`
}

// NoteList is a list of Notes.
//
// +kubebuilder:object:root=true
type NoteList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Note `json:"items"`
}
