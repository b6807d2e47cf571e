package chaos

import (
	"strings"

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

// statusFor returns the edit that reports what the pass has read. It changes
// status every time, so an operator that hears its own writes never rests.
func statusFor(g *testapi.Gadget, cm *corev1.ConfigMap) func(*testapi.Gadget) {
	value, generation, count := summary(g, cm), g.Generation, g.Status.Count+1
	return func(target *testapi.Gadget) {
		s := &target.Status
		s.Value, s.ObservedGeneration, s.Count = value, generation, count
		meta.SetStatusCondition(&s.Conditions, metav1.Condition{Type: ready, Status: metav1.ConditionTrue, Reason: ready, Message: value})
	}
}
