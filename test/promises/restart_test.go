package promises

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/runtime/write"
)

const podSpec = `
      containers:
      - name: main
        image: a:1
        args: [serve]
        ports: [{containerPort: 80}]
        env: [{name: A, value: "1"}, {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
        resources: {requests: {cpu: 500m, memory: 1Gi}}
        readinessProbe: {httpGet: {path: /, port: 80}}
        volumeMounts: [{name: config, mountPath: /config}]
      volumes: [{name: config, configMap: {name: c}}, {name: tmp, emptyDir: {}}]
`

const podTemplate = `
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec:` + podSpec

// afterRestart checks that a process which has never applied manifest sends nothing
// for it. The plain client makes the earlier apply, so no memory of it can help.
func afterRestart[P client.Object](kind write.Kind, manifest string) func(*testing.T) {
	return func(t *testing.T) {
		var zero P
		body := func(w *world) *unstructured.Unstructured {
			u := w.object(manifest)
			u.SetName("x")
			u.SetLabels(map[string]string{"app": "a"})
			return u
		}
		inAndOut(t, blank(zero), func(w *world) {
			u := body(w)
			w.must(w.other.Apply(w.ctx, client.ApplyConfigurationFromUnstructured(u), owner))
			w.must(w.other.Patch(w.ctx, u, merge(`{"metadata":{"annotations":{"theirs":"x"}}}`)))
		}, func(w *world) {
			c := write.NewClient[P](w.ours, kind)
			typed := func() P {
				obj := blank(zero)
				w.must(scheme.Convert(body(w), obj, nil))
				return obj
			}
			obj := typed()
			w.must(c.ServerSideApply(w.ctx, obj, owner))
			w.must(c.Apply(w.ctx, client.ApplyConfigurationFromUnstructured(body(w)), owner))
			w.wantWrites()
			equal(w, "the annotation in our copy", obj.GetAnnotations()["theirs"], "x")

			// Leaving a field out changes no value in the body, and must still be sent.
			obj = typed()
			obj.SetLabels(nil)
			w.must(c.ServerSideApply(w.ctx, obj, owner))
			w.wantWrites(200)
		})
	}
}

func TestNoApplyIsSentAfterARestart(t *testing.T) {
	t.Parallel()
	builtIn := write.Kind{StatusSubresource: true, BuiltIn: true}
	t.Run("Deployment", afterRestart[*appsv1.Deployment](builtIn, `
apiVersion: apps/v1
kind: Deployment
spec:
  replicas: 2`+podTemplate))
	t.Run("StatefulSet", afterRestart[*appsv1.StatefulSet](builtIn, `
apiVersion: apps/v1
kind: StatefulSet
spec:
  serviceName: s
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`+podTemplate))
	t.Run("Job", afterRestart[*batchv1.Job](builtIn, `
apiVersion: batch/v1
kind: Job
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never`+podSpec))
	t.Run("Service", afterRestart[*corev1.Service](builtIn, `
apiVersion: v1
kind: Service
spec:
  selector: {app: a}
  ports: [{name: web, port: 80}, {name: dns, port: 53, protocol: UDP, targetPort: dns}]`))
	t.Run("ConfigMap", afterRestart[*corev1.ConfigMap](write.Kind{BuiltIn: true}, `
apiVersion: v1
kind: ConfigMap
data: {a: "1", empty: ""}`))
	t.Run("Secret", afterRestart[*corev1.Secret](write.Kind{BuiltIn: true}, `
apiVersion: v1
kind: Secret
data: {a: MQ==}`))
	t.Run("custom resource", afterRestart[*pump](write.Kind{StatusSubresource: true}, `
apiVersion: odd.opsgen.example/v1
kind: Pump
spec:
  size: 0
  backup: {}
  args: [a]
  zones: [a, b]
  env: {a: "1"}
  selector: {a: "1"}
  outlets: [{name: a}, {name: a, zone: z}]
  steps: [{run: a, tries: 1}]`))
}

func TestACustomResourceIsNotAssumedToHaveBuiltInDefaults(t *testing.T) {
	w := newWorld(t)
	g := func(json string) *gadget {
		return &gadget{ObjectMeta: w.named("k"), Spec: spec{Values: &runtime.RawExtension{Raw: []byte(json)}}}
	}
	c := ops.Gadgets(w.ours)
	// As before a restart.
	w.must(w.other.Patch(w.ctx, g("{}"), client.RawPatch("application/apply-patch+yaml",
		[]byte(`{"apiVersion":"test.opsgen.example/v1","kind":"Gadget","metadata":{"name":"k"},"spec":{"values":{"volumeClaimTemplates":[{"spec":{"a":1}}]}}}`)), owner))
	w.must(c.ServerSideApply(w.ctx, g(`{"volumeClaimTemplates":[{"spec":{"a":1,"volumeMode":"Filesystem"}}]}`), owner))
	w.wantWrites(200)
}
