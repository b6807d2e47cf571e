// Package promises tests the runtime's promises on a real API server, one forced
// order of events at a time.
package promises

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"gomodules.xyz/jsonpatch/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testapi/oddapi"
	"github.com/opsgen/opsgen/internal/testenv"
)

var env *testenv.Env

// Gadgets that carry this label go through mutate, and pumps through stamp.
var hooked = map[string]string{"webhook": "on"}

// mutate stores a value of "v1.2" as "1.2", and labels a gadget whose value is "stamp".
func mutate(_ context.Context, req admission.Request) admission.Response {
	var g testapi.Gadget
	if err := admission.NewDecoder(testapi.Scheme()).Decode(req, &g); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if g.Spec.Value == "stamp" {
		return admission.Patched("", jsonpatch.NewOperation("add", "/metadata/labels/stamped", "yes"))
	}
	if bare, ok := strings.CutPrefix(g.Spec.Value, "v"); ok {
		return admission.Patched("", jsonpatch.NewOperation("add", "/spec/value", bare))
	}
	return admission.Allowed("")
}

// stamp annotates a pump differently on each write, as a webhook that notes the time does.
func stamp(_ context.Context, req admission.Request) admission.Response {
	return admission.Patched("", jsonpatch.NewOperation("add", "/metadata/annotations", map[string]any{"stamp": req.UID}))
}

func TestMain(m *testing.M) {
	oddapi.AddToScheme(scheme)
	ctrl.SetLogger(logr.Discard())
	testenv.Main(m.Run, &env, testenv.Options{
		CRDPaths: []string{testapi.CRDs(), oddapi.CRDs()},
		Webhooks: []testenv.Webhook{
			{Resource: testapi.GroupVersion.WithResource("gadgets").GroupResource(), Labels: hooked, Handler: mutate},
			{Resource: oddapi.GroupVersion.WithResource("pumps").GroupResource(), Labels: hooked, Handler: stamp},
		},
	})
}
