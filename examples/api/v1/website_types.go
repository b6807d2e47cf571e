package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Finalizer keeps a Website until monitoring has forgotten it.
const Finalizer = "web.example.com/monitoring"

// The types of a Website's conditions.
const (
	// Ready is true while the site is served by all its replicas.
	Ready = "Ready"
	// Monitored is true once monitoring knows of the site.
	Monitored = "Monitored"
	// Quarantined is set by others, such as a malware scanner. While it is
	// true, the operator runs no replicas.
	Quarantined = "Quarantined"
)

// WebsiteSpec says what to serve.
type WebsiteSpec struct {
	// Image is a web server that serves /usr/share/nginx/html on port 80.
	// +kubebuilder:validation:MinLength=1
	Image string `json:"image"`

	// Replicas is the number of servers.
	// +kubebuilder:validation:Minimum=0
	Replicas int32 `json:"replicas"`

	// Pages are the site's files. Each is kept in a ConfigMap of its own.
	// +listType=map
	// +listMapKey=name
	// +optional
	Pages []Page `json:"pages,omitempty"`
}

// Page is one HTML file.
type Page struct {
	// Name is the file's name without ".html", such as "index".
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`

	// HTML is the file's content.
	HTML string `json:"html"`
}

// WebsiteStatus says how the site is doing.
type WebsiteStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// ReadyReplicas is the number of servers that answer.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas,omitempty"`

	// RegisteredAt is when monitoring last took note of the site.
	// +optional
	RegisteredAt *metav1.MicroTime `json:"registeredAt,omitempty"`

	// Conditions holds Ready, Monitored and Quarantined.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`

// Website is a set of pages, served by a Deployment behind a Service.
type Website struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec WebsiteSpec `json:"spec"`
	// +optional
	Status WebsiteStatus `json:"status,omitzero"`
}

// +kubebuilder:object:root=true

// WebsiteList is a list of Websites.
type WebsiteList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Website `json:"items"`
}
