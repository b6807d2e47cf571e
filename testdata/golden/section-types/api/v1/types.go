package v1

import (
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/opsgen/opsgen/testdata/golden/section-types/api/internal/secret"
	"github.com/opsgen/opsgen/testdata/golden/section-types/shared"
)

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status

// Aliased has an alias and a map.
type Aliased struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Alias                       `json:"spec,omitempty"`
	Status map[string][]*shared.Status `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status

// Generic has instances of generic types.
type Generic struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Box[string]                   `json:"spec,omitempty"`
	Status *shared.Pair[Alias, Box[any]] `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status

// Foreign has sections from other packages.
type Foreign struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   core.PodSpec  `json:"spec,omitempty"`
	Status shared.Status `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status

// Private has sections that the output cannot name.
type Private struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   privateSpec          `json:"spec,omitempty"`
	Status struct{ Ready bool } `json:"status,omitempty"`
}

// +kubebuilder:object:root=true

// Internal has a spec from a package that the output cannot import.
type Internal struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec secret.Spec `json:"spec,omitempty"`
}

type Alias = privateSpec

type privateSpec struct {
	Size int `json:"size"`
}

type Box[T any] struct {
	Value T `json:"value"`
}
