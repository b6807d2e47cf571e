package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/opsgen/opsgen/testdata/golden/defined-type/api/v1"
)

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status

// Route is the same shape in an older version.
type Route v1.Route

// +kubebuilder:object:root=true

type RouteList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Route `json:"items"`
}
