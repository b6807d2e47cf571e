package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +kubebuilder:object:root=true

// Payload keeps its data at the top level.
type Payload struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Data map[string]string `json:"data,omitempty"`
}

// +kubebuilder:object:root=true

// Extra has fields beside the spec, and a status that is no subresource.
type Extra struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec   `json:"spec,omitempty"`
	Paused bool   `json:"paused,omitempty"`
	Status Status `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status

// Pointer has optional sections.
type Pointer struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   *Spec   `json:"spec,omitempty"`
	Status *Status `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status

// Renamed has sections that only their tags give away.
type Renamed struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Desired  Spec   `json:"spec,omitzero"`
	Observed Status `json:"status,omitzero"`
	Spec     string `json:"-"`
	Status   string
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status

// Empty asks for a subresource but has no status.
type Empty struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
}

type Spec struct {
	Size int `json:"size"`
}

type Status struct {
	Ready bool `json:"ready"`
}
