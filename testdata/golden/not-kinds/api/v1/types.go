package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +kubebuilder:object:root=true

// Widget has only metadata.
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
}

// +kubebuilder:object:root=true

// Config is a root without object metadata.
type Config struct {
	metav1.TypeMeta `json:",inline"`

	Verbose bool `json:"verbose"`
}

// +kubebuilder:object:root=true
// +kubebuilder:skipversion

// Retired is left out of the CRD.
type Retired struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
}

// +kubebuilder:object:root=true

// hidden is unexported.
type hidden struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
}

// Template has metadata but is no object.
type Template struct {
	metav1.ObjectMeta `json:"metadata"`
}

// Alias is the same kind again.
type Alias = Widget
