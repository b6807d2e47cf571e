package database

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/examples/bench/internal/database/api"
)

const port = 5432

// ChildKinds returns an empty object of each kind that a Database owns.
func ChildKinds() []client.Object {
	return []client.Object{
		&corev1.ConfigMap{}, &corev1.Secret{}, &corev1.Service{}, &api.BackupSchedule{},
		&appsv1.StatefulSet{}, &appsv1.Deployment{}, &batchv1.Job{},
	}
}

// settings returns the children that run no pods.
func settings(db *api.Database) []client.Object {
	backups := &api.BackupSchedule{ObjectMeta: childMeta(db), Spec: api.BackupScheduleSpec{Cron: "0 3 * * *"}}
	for i := range db.Spec.Servers {
		backups.Spec.Claims = append(backups.Spec.Claims, fmt.Sprintf("data-%s-%d", db.Name, i))
	}
	return []client.Object{
		&corev1.ConfigMap{ObjectMeta: childMeta(db), Data: map[string]string{"version": db.Spec.Version}},
		&corev1.Secret{ObjectMeta: childMeta(db), Data: map[string][]byte{"url": fmt.Appendf(nil, "db://%s:%d", db.Name, port)}},
		&corev1.Service{ObjectMeta: childMeta(db), Spec: corev1.ServiceSpec{
			Selector: podLabels(db, "proxy"),
			Ports:    []corev1.ServicePort{{Port: port, TargetPort: intstr.FromInt32(port), Protocol: corev1.ProtocolTCP}},
		}},
		backups,
	}
}

// workloads are the children whose status a Database mirrors.
type workloads struct {
	servers *appsv1.StatefulSet
	proxies *appsv1.Deployment
	setup   *batchv1.Job
}

func newWorkloads(db *api.Database) workloads {
	return workloads{servers: servers(db), proxies: proxies(db), setup: setup(db)}
}

func (w workloads) objects() []client.Object { return []client.Object{w.servers, w.proxies, w.setup} }

// status sums up workloads that have been read from the cluster.
func (w workloads) status(db *api.Database) api.DatabaseStatus {
	s, p := w.servers.Status, w.proxies.Status
	status := api.DatabaseStatus{
		ObservedGeneration: db.Generation,
		Phase:              api.Progressing,
		Servers:            api.Pods{Total: s.Replicas, Ready: s.ReadyReplicas, Updated: s.UpdatedReplicas},
		Proxies:            api.Pods{Total: p.Replicas, Ready: p.ReadyReplicas, Updated: p.UpdatedReplicas},
		Initialized:        w.setup.Status.Succeeded > 0,
	}
	all := func(n int32) api.Pods { return api.Pods{Total: n, Ready: n, Updated: n} }
	current := s.ObservedGeneration == w.servers.Generation && p.ObservedGeneration == w.proxies.Generation
	if current && status.Initialized && status.Servers == all(db.Spec.Servers) && status.Proxies == all(db.Spec.Proxies) {
		status.Phase = api.Ready
	}
	return status
}

func servers(db *api.Database) *appsv1.StatefulSet {
	template := podTemplate(db, "server", db.Spec.Version)
	template.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "data", MountPath: "/data"}}
	return &appsv1.StatefulSet{ObjectMeta: childMeta(db), Spec: appsv1.StatefulSetSpec{
		Replicas:    new(db.Spec.Servers),
		ServiceName: db.Name,
		Selector:    &metav1.LabelSelector{MatchLabels: podLabels(db, "server")},
		Template:    template,
		VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{
			ObjectMeta: metav1.ObjectMeta{Name: "data"},
			Spec: corev1.PersistentVolumeClaimSpec{
				AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
			},
		}},
	}}
}

func proxies(db *api.Database) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: childMeta(db), Spec: appsv1.DeploymentSpec{
		Replicas: new(db.Spec.Proxies),
		Selector: &metav1.LabelSelector{MatchLabels: podLabels(db, "proxy")},
		Template: podTemplate(db, "proxy", db.Spec.Version),
	}}
}

// setup runs once. A Job's template cannot change, so it does not follow the Database's version.
func setup(db *api.Database) *batchv1.Job {
	template := podTemplate(db, "setup", "1")
	template.Spec.RestartPolicy = corev1.RestartPolicyNever
	return &batchv1.Job{ObjectMeta: childMeta(db), Spec: batchv1.JobSpec{Template: template}}
}

func podTemplate(db *api.Database, role, version string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: podLabels(db, role)},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name:      role,
			Image:     role + ":" + version,
			Ports:     []corev1.ContainerPort{{ContainerPort: port}},
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("500m")}},
		}}},
	}
}

func podLabels(db *api.Database, role string) map[string]string {
	return map[string]string{"database": db.Name, "role": role}
}

func childMeta(db *api.Database) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace:       db.Namespace,
		Name:            db.Name,
		Labels:          map[string]string{"database": db.Name},
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(db, api.GroupVersion.WithKind("Database"))},
	}
}
