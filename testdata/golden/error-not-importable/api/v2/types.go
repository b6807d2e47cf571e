package v2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	_ "github.com/opsgen/opsgen/testdata/golden/error-not-importable/ops"
)

// +kubebuilder:object:root=true

// Circular has only metadata.
type Circular struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
}
