package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +kubebuilder:object:root=true
// +opsgen:skip

// Ignored has only metadata.
type Ignored struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +opsgen:name=Gadget
// +opsgen:status=false
// +opsgen:lastApplied

// Widget is renamed and remembers its spec.
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec   `json:"spec,omitempty"`
	Status Status `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
// +opsgen:status
// +opsgen:lastApplied=true

// Manual has a CRD that is written by hand.
type Manual struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   *Spec  `json:"spec,omitempty"`
	Status Status `json:"status,omitempty"`
}

type Spec struct {
	Size int `json:"size"`
}

type Status struct {
	Ready bool `json:"ready"`
}
