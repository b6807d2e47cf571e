package chaos

import (
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi"
)

// The operator shares every section that it writes with other writers:
//
//	                 others write             the operator writes
//	Gadget metadata  a label, a finalizer     the label as an annotation, a finalizer
//	Gadget spec      value
//	Gadget status    an Approved condition    a summary of all inputs, also as a Ready condition
//	ConfigMap        a report                 the spec's value
//	Secret                                    one, by generateName
//	ReplicaSet       status                   in some styles, one for the label, scaled by the spec
const (
	tierKey      = "chaos.example/tier"
	ownerLabel   = "chaos.example/owner"
	ownFinalizer = "chaos.example/operator"
	holdKey      = "chaos.example/hold"
	approved     = "Approved"
	ready        = "Ready"
	valueKey     = "value"
	reportKey    = "report"
)

func metaOf(obj client.Object) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

func ownedBy(g *testapi.Gadget) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(g, testapi.GroupVersion.WithKind("Gadget"))}
}

func message(g *testapi.Gadget, condition string) string {
	if c := meta.FindStatusCondition(g.Status.Conditions, condition); c != nil {
		return c.Message
	}
	return ""
}

func summary(g *testapi.Gadget, cm *corev1.ConfigMap) string {
	return strings.Join([]string{g.Spec.Value, g.Labels[tierKey], message(g, approved), cm.Data[reportKey]}, "/")
}

func annotate(target, g *testapi.Gadget) {
	metav1.SetMetaDataAnnotation(&target.ObjectMeta, tierKey, g.Labels[tierKey])
}

func fillConfigMap(cm *corev1.ConfigMap, g *testapi.Gadget) {
	cm.OwnerReferences = ownedBy(g)
	if cm.Data == nil {
		cm.Data = map[string]string{}
	}
	cm.Data[valueKey] = g.Spec.Value
}

func newSecret(g *testapi.Gadget) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
		Namespace: g.Namespace, GenerateName: g.Name + "-", OwnerReferences: ownedBy(g),
		Labels: map[string]string{ownerLabel: string(g.UID)},
	}}
}

func secretsOf(g client.Object) []client.ListOption {
	return []client.ListOption{client.InNamespace(g.GetNamespace()), client.MatchingLabels{ownerLabel: string(g.GetUID())}}
}

// replicaSetOf names the one ReplicaSet that g calls for. Those for its earlier labels must go.
func replicaSetOf(g *testapi.Gadget) *appsv1.ReplicaSet {
	name := strings.Join([]string{g.Name, string(g.UID), g.Labels[tierKey]}, "-")
	return &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Namespace: g.Namespace, Name: name}}
}

func fillReplicaSet(rs *appsv1.ReplicaSet) error {
	if rs.Spec.Selector == nil {
		labels := map[string]string{"app": "gadget"}
		rs.Spec.Selector, rs.Spec.Template.Labels = &metav1.LabelSelector{MatchLabels: labels}, labels
		rs.Spec.Template.Spec.Containers = []corev1.Container{{Name: "app", Image: "app"}}
	}
	return nil
}

func replicasFor(g *testapi.Gadget) int32 { return int32(g.Spec.Value[0] - 'a') }

// statusFor returns the edit that reports what the pass has read. It moves a
// timestamp every time, so an operator that hears its own writes never rests.
func statusFor(g *testapi.Gadget, cm *corev1.ConfigMap) func(*testapi.Gadget) {
	value, generation, beat := summary(g, cm), g.Generation, time.Unix(0, 0)
	if last := g.Status.Heartbeat; last != nil {
		beat = last.Add(time.Second) // the clock would give the same second twice
	}
	return func(target *testapi.Gadget) {
		s := &target.Status
		s.Value, s.ObservedGeneration, s.Heartbeat = value, generation, &metav1.Time{Time: beat}
		meta.SetStatusCondition(&s.Conditions, metav1.Condition{Type: ready, Status: metav1.ConditionTrue, Reason: ready, Message: value})
	}
}
