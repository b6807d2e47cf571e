package oddapi

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Meter has a status whose zero value the schema refuses.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type Meter struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Status MeterStatus `json:"status,omitempty"`
}

// MeterStatus has a required field that may not be empty.
type MeterStatus struct {
	// +kubebuilder:validation:MinLength=1
	Unit string `json:"unit"`
}

// MeterList is a list of Meters.
//
// +kubebuilder:object:root=true
type MeterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Meter `json:"items"`
}
