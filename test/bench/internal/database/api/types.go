package api

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Phase says how far a Database has got.
type Phase string

// The phases. Only the operator that works in steps uses the first two.
const (
	Configuring Phase = "Configuring"
	Deploying   Phase = "Deploying"
	Progressing Phase = "Progressing"
	Ready       Phase = "Ready"
)

// DatabaseSpec says what to run.
type DatabaseSpec struct {
	Version string `json:"version"`
	Servers int32  `json:"servers"`
	Proxies int32  `json:"proxies"`
}

// Pods counts the pods of one workload.
type Pods struct {
	Total   int32 `json:"total"`
	Ready   int32 `json:"ready"`
	Updated int32 `json:"updated"`
}

// DatabaseStatus mirrors the status of a Database's children.
type DatabaseStatus struct {
	ObservedGeneration int64 `json:"observedGeneration"`
	Phase              Phase `json:"phase"`
	Servers            Pods  `json:"servers"`
	Proxies            Pods  `json:"proxies"`
	Initialized        bool  `json:"initialized"`
}

// +kubebuilder:object:root=true
// +kubebuilder:subresource:status

// Database is a StatefulSet of servers behind a Deployment of proxies.
type Database struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec DatabaseSpec `json:"spec"`
	// +optional
	Status DatabaseStatus `json:"status,omitzero"`
}

// +kubebuilder:object:root=true

// DatabaseList is a list of Databases.
type DatabaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Database `json:"items"`
}

// BackupScheduleSpec says what to back up, and when.
type BackupScheduleSpec struct {
	Cron   string   `json:"cron"`
	Claims []string `json:"claims"`
	// Keep is left to the server, so that the stored object differs from the one sent.
	// +kubebuilder:default=7
	// +optional
	Keep int32 `json:"keep,omitempty"`
}

// +kubebuilder:object:root=true

// BackupSchedule is a child of a Database whose kind is not built in.
type BackupSchedule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec BackupScheduleSpec `json:"spec"`
}

// +kubebuilder:object:root=true

// BackupScheduleList is a list of BackupSchedules.
type BackupScheduleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []BackupSchedule `json:"items"`
}
