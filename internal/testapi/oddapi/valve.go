package oddapi

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Valve has a status that is no subresource.
//
// +kubebuilder:object:root=true
type Valve struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   *Setting `json:"spec,omitempty"`
	Status Setting  `json:"status,omitempty"`
}

// Setting is a spec or a status with a default.
type Setting struct {
	// +kubebuilder:default=shut
	Position string `json:"position,omitempty"`
	Turns    int32  `json:"turns,omitempty"`
}

// ValveList is a list of Valves.
//
// +kubebuilder:object:root=true
type ValveList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Valve `json:"items"`
}
