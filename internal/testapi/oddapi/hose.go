package oddapi

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Hose gets its top-level fields by embedding, so its Go fields are not its JSON members.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type Hose struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Sections `json:",inline"`
	*Fitting `json:",inline"`

	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=string
	Length int64 `json:"length,omitempty,string"`
	// Scratch is never sent.
	Scratch string `json:"-"`
}

// Sections holds a spec and a status in one Go field.
type Sections struct {
	// +optional
	Spec Setting `json:"spec,omitzero"`
	// +optional
	Status Setting `json:"status,omitzero"`
}

// Fitting is embedded as a pointer, which may be nil.
type Fitting struct {
	Thread string `json:"thread,omitempty"`
}

// HoseList is a list of Hoses.
//
// +kubebuilder:object:root=true
type HoseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Hose `json:"items"`
}
