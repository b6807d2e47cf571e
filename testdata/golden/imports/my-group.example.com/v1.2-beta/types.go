package widgets

import (
	. "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/opsgen/opsgen/testdata/golden/imports/go-specs"
	"github.com/opsgen/opsgen/testdata/golden/imports/status.v2"
)

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status

// Widget takes its parts from dot imports and a package named unlike its folder.
type Widget struct {
	TypeMeta   `json:",inline"`
	ObjectMeta `json:"metadata"`

	Spec   Spec            `json:"spec,omitempty"`
	Status observed.Status `json:"status,omitempty"`
}
