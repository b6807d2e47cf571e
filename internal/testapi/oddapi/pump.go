package oddapi

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Pump has a schema that does much: it fills in defaults, prunes nulls and checks rules.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.size,statuspath=.status.size
type Pump struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   PumpSpec   `json:"spec,omitempty"`
	Status PumpStatus `json:"status,omitempty"`
}

// PumpSpec has a list and a map of each type that an apply tells apart.
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:XValidation:rule="!(has(self.a) && has(self.b))",message="a and b exclude each other"
type PumpSpec struct {
	// +kubebuilder:default=true
	Enabled bool `json:"enabled,omitempty"`
	// +kubebuilder:default=2
	Workers int32 `json:"workers,omitempty"`
	// +kubebuilder:default="30s"
	Timeout string `json:"timeout,omitempty"`

	A    int32              `json:"a,omitempty"`
	B    int32              `json:"b,omitempty"`
	Size *int32             `json:"size,omitempty"`
	Note string             `json:"note,omitempty"`
	Flow *resource.Quantity `json:"flow,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=string
	Serial int64 `json:"serial,omitempty,string"`

	// Limits is a struct, so omitempty does not leave it out.
	Limits Limits  `json:"limits,omitempty"`
	Backup *Backup `json:"backup,omitempty"`

	// +listType=map
	// +listMapKey=name
	// +listMapKey=zone
	Outlets []Outlet `json:"outlets,omitempty"`
	Steps   []Step   `json:"steps,omitempty"`
	// +listType=set
	Zones []string `json:"zones,omitempty"`
	// Args is sent as null when it is nil, and the server drops the null.
	// +optional
	Args []string          `json:"args"`
	Env  map[string]string `json:"env,omitempty"`
	// +mapType=atomic
	Selector map[string]string `json:"selector,omitempty"`

	// Odd has no schema, so the server stores whatever is sent.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Odd *Odd `json:"odd,omitempty"`
}

// Limits has a default, which applies only if the struct is sent.
type Limits struct {
	// +kubebuilder:default=10
	High int32 `json:"high,omitempty"`
	Low  int32 `json:"low,omitempty"`
}

// Backup means something even when it is empty.
type Backup struct {
	Target string `json:"target,omitempty"`
}

// Outlet is an item of a list with two keys, one of which defaults to its zero.
type Outlet struct {
	Name string `json:"name"`
	// +kubebuilder:default=""
	Zone  string `json:"zone,omitempty"`
	Label string `json:"label,omitempty"`
	// +kubebuilder:default=1
	Width int32 `json:"width,omitempty"`
}

// Step is an item of a list with no key.
type Step struct {
	Run string `json:"run,omitempty"`
	// +kubebuilder:default=3
	Tries int32 `json:"tries,omitempty"`
}

// PumpStatus has a default and a rule of its own.
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:XValidation:rule="!(has(self.id) && has(self.failure))",message="id and failure exclude each other"
type PumpStatus struct {
	// +kubebuilder:default=Pending
	Phase   string            `json:"phase,omitempty"`
	ID      string            `json:"id,omitempty"`
	Failure string            `json:"failure,omitempty"`
	Size    int32             `json:"size,omitempty"`
	Seen    map[string]string `json:"seen,omitempty"`
	History []Step            `json:"history,omitempty"`
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Odd *Odd `json:"odd,omitempty"`
}

// PumpList is a list of Pumps.
//
// +kubebuilder:object:root=true
type PumpList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Pump `json:"items"`
}
