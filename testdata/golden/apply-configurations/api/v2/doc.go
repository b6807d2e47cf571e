// +kubebuilder:ac:generate=true
// +kubebuilder:ac:output:package="../../configs"
package v2
