package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/opsgen/opsgen/testdata/golden/embedded/base"
)

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status

// Inherited takes everything from another package, through an alias.
type Inherited struct {
	Base `json:",inline"`
}

type Base = base.Resource

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status

// Instance fills in a generic base.
type Instance struct {
	base.Of[Spec, *base.Status] `json:",inline"`
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status

// Shadowing hides the spec of its base, which is unexported.
type Shadowing struct {
	common

	Spec `json:"spec"`
}

type common struct {
	metav1.TypeMeta `json:",inline"`
	Meta            `json:"metadata"`

	Old    string      `json:"spec"`
	Status base.Status `json:"status,omitempty"`
}

type Meta = metav1.ObjectMeta

// +kubebuilder:object:root=true

// Indirect has its spec behind a pointer that may be nil.
type Indirect struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	*Optional `json:",inline"`
}

type Optional struct {
	Spec Spec `json:"spec,omitempty"`
}

type Spec struct {
	Size int `json:"size"`
}
