// Package ops holds the typed operations that opsgen generates.
package ops

//go:generate go tool opsgen ../api k8s.io/api/apps/v1.Deployment k8s.io/api/apps/v1.StatefulSet k8s.io/api/batch/v1.Job k8s.io/api/core/v1.Service k8s.io/api/core/v1.ConfigMap k8s.io/api/core/v1.Secret
