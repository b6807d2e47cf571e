package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// InDoc has its markers in the doc comment.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type InDoc struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Status            Status `json:"status,omitempty"`
}

//+kubebuilder:object:root:=true

// Split has one marker in each place, and no spaces.
// +kubebuilder:subresource:status
type Split struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Status            Status `json:"status,omitempty"`
}

// +kubebuilder:subresource:status

// +kubebuilder:object:root=true

// TooFar has its status marker two blocks up, where controller-gen does not look.
type TooFar struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Status Status `json:"status,omitempty"`
}

type (
	// +kubebuilder:object:root=true

	// Grouped is declared in a group.
	Grouped struct {
		metav1.TypeMeta   `json:",inline"`
		metav1.ObjectMeta `json:"metadata,omitempty"`
	}

	Status struct{} // +kubebuilder:object:root=true

	Unmarked struct {
		metav1.TypeMeta   `json:",inline"`
		metav1.ObjectMeta `json:"metadata,omitempty"`
	}
)

// +kubebuilder:object:root=false

// NotRoot has only metadata.
type NotRoot struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
}
