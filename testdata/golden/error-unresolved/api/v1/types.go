package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/opsgen/opsgen/testdata/golden/error-unresolved/base"
)

// +kubebuilder:object:root=true

// Undeclared uses names that do not exist.
type Undeclared struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Missing        `json:"spec,omitempty"`
	Status nowhere.Status `json:"status,omitempty"`
}

// +kubebuilder:object:root=true
type Ping Pong

type Pong Ping

// +kubebuilder:object:root=true
type Gone base.Gone

// +kubebuilder:object:root=true
// +opsgen:applyConfig=github.com/opsgen/opsgen/testdata/golden/error-unresolved/base

// Remote has only metadata.
type Remote struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
}
