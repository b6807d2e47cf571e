package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +kubebuilder:object:root=true
// +kubebuilder:resource:path=eclairs

// Éclair starts with a letter of two bytes.
type Éclair struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Résumé Crème `json:"spec"`
}

// +kubebuilder:object:root=true

type ÉclairList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Éclair `json:"items"`
}

type Crème struct {
	Flavour string `json:"flavour"`
}

// +genclient
// +genclient:onlyVerbs=get

// Ω is one letter.
type Ω struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
}

// +genclient
// +genclient:onlyVerbs=get
// +resourceName=cafes

// Café ends with one, which its resource name lacks.
type Café struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
}

// +genclient
// +genclient:onlyVerbs=get

// Élégy has a plural that changes its ending.
type Élégy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
}

// +genclient
// +genclient:onlyVerbs=get
// +opsgen:name=Œuf

// Pastry is renamed by a marker.
type Pastry struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
}
