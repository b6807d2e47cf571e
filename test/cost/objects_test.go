package cost

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi"
)

const owner = client.FieldOwner("us")

// sizes gives the number of list items in an object of about that much JSON.
var sizes = []struct {
	name  string
	items int
}{{"1KB", 5}, {"10KB", 50}, {"100KB", 500}}

var serial int32

// next returns a number that no earlier write has used.
func next() int32 { serial++; return serial }

func label(i int) string { return fmt.Sprintf("item-%04d-%s", i, strings.Repeat("x", 40)) }

// gadget has its weight half in spec and half in status.
func (n *bench) gadget(name string, items int) *testapi.Gadget {
	g := &testapi.Gadget{ObjectMeta: metav1.ObjectMeta{Namespace: n.ns, Name: name, Labels: map[string]string{"app": "a"}}}
	g.Spec = testapi.GadgetSpec{Value: "A", Enabled: true, Retries: 3, Style: "plain", Env: map[string]string{}}
	g.Status = testapi.GadgetStatus{Count: 1, Phase: "a"}
	for i := range items {
		g.Spec.Tags = append(g.Spec.Tags, label(i)+label(i))
		if i%4 == 0 {
			g.Status.Conditions = append(g.Status.Conditions, metav1.Condition{
				Type: fmt.Sprint("Check", i), Status: metav1.ConditionTrue, Reason: "Fine",
				Message: strings.Repeat(label(i), 5), LastTransitionTime: metav1.Unix(1e9, 0),
			})
		}
	}
	return g
}

func (n *bench) deployment(name string, items int) *appsv1.Deployment {
	labels := map[string]string{"app": "a"}
	container := corev1.Container{Name: "main", Image: "a:1"}
	for i := range items {
		container.Env = append(container.Env, corev1.EnvVar{Name: fmt.Sprint("VAR", i), Value: strings.Repeat(label(i), 3)})
	}
	return &appsv1.Deployment{
		ObjectMeta: n.childMeta(name),
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{container}}},
		},
	}
}

// childMeta names a child of the bench's parent.
func (n *bench) childMeta(name string) metav1.ObjectMeta {
	controller := metav1.NewControllerRef(n.parent, testapi.GroupVersion.WithKind("Gadget"))
	return metav1.ObjectMeta{Namespace: n.ns, Name: name, Labels: map[string]string{"app": "a"}, OwnerReferences: []metav1.OwnerReference{*controller}}
}

func (n *bench) configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: n.childMeta(name), Data: map[string]string{"a": "1"}}
}

// many returns objects that are named by their index.
func many[T client.Object](count int, named func(string) T) []T {
	all := make([]T, count)
	for i := range all {
		all[i] = named(fmt.Sprint("child-", i))
	}
	return all
}
