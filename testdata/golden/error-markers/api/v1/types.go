package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +kubebuilder:object:root=true
// +opsgen:skpi
// +opsgen:colour=red
// +opsgne:skip
// +kubebuilder:subresources:status

// Typo has only metadata.
type Typo struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
}

// +kubebuilder:object:rot=true

// Unmarked has only metadata.
type Unmarked struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
}

// +kubebuilder:object:root=yes
// +opsgen:status=maybe
// +opsgen:plural=mice
// +opsgen:name
// +opsgen:applyConfig

// Values has only metadata.
type Values struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
}

// +kubebuilder:object:root=true
// +opsgen:status
// +opsgen:lastApplied

// Bare has only metadata.
type Bare struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
}

// +opsgen:skip

// +kubebuilder:object:root=true

// Stray has markers in the wrong places.
type Stray struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +opsgen:lastApplied
	Spec Spec `json:"spec,omitempty"`
}

// +opsgen:lastApplied
type Spec struct {
	Size int `json:"size"`
}
