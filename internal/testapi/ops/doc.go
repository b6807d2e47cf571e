// Package ops holds the generated clients that the runtime's tests write through.
package ops

//go:generate go run ../../../cmd/opsgen .. k8s.io/api/apps/v1.Deployment k8s.io/api/apps/v1.DaemonSet k8s.io/api/apps/v1.StatefulSet k8s.io/api/core/v1.Pod k8s.io/api/core/v1.Service k8s.io/api/core/v1.ConfigMap k8s.io/api/core/v1.Secret
