package recipes

import (
	"net/http"
	"testing"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testenv"
	"github.com/opsgen/opsgen/runtime/opsctrl"
	"github.com/opsgen/opsgen/runtime/opstest"
)

// The testing page's snippets are from here.
func TestReconcileSurvivesALostResponse(t *testing.T) {
	others, g := start(t)
	ctx, cfg, key := t.Context(), env.Config(), client.ObjectKeyFromObject(g)
	options := testenv.ManagerOptions(ctrl.Options{
		Scheme: v1.Scheme(), Cache: cache.Options{DefaultNamespaces: map[string]cache.Config{g.Namespace: {}}},
	})

	wire := opstest.Tap(cfg) // cfg is envtest's; a client made from cfg itself bypasses the wire
	mgr, err := ctrl.NewManager(wire.Config(), options)
	must(t, err)

	wire.Once(opstest.Request{Verb: "patch", Subresource: "status"}, func(_ opstest.Request, send func() int) error {
		// The request has not left: a change made here gets in first.
		send()
		// The write has committed, and the controller does not know yet.
		return opstest.ErrLost
	})

	r := &GadgetReconciler{Client: mgr.GetClient()}
	var passes opstest.Passes
	err = opsctrl.NewControllerManagedBy(mgr).For(&v1.Gadget{}).
		Audit(passes.Auditor()).Complete(passes.Count(r))
	must(t, err)
	stop := testenv.Run(mgr)
	defer func() { must(t, stop()) }()

	err = passes.Wait(ctx, key, 2) // until two passes for key have ended
	writes := wire.Requests().Writes()
	notFound := wire.Requests().Where(opstest.Request{Verb: "patch", Code: http.StatusNotFound})
	must(t, err)
	equal(t, []bool{len(writes) >= 2, len(notFound) == 0}, []bool{true, true})

	if err := passes.Settled(ctx, key, time.Second); err != nil {
		t.Fatal(err) // names what changed, and the file and line of each write before it
	}
	equal(t, stored(t, others, g, &v1.Gadget{}).Status.Phase, "Ready")
}
