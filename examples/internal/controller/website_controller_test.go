package controller_test

import (
	"context"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/yaml"

	webv1 "github.com/opsgen/opsgen/examples/api/v1"
	"github.com/opsgen/opsgen/examples/internal/controller"
	"github.com/opsgen/opsgen/examples/internal/monitor"
	"github.com/opsgen/opsgen/examples/internal/testcluster"
	"github.com/opsgen/opsgen/runtime/opstest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, path string, into client.Object) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, yaml.UnmarshalStrict(data, into))
}

// startOperator starts a server, and the operator with only the rights in config/rbac.
func startOperator(t *testing.T, m controller.Monitor) (admin client.Client, wire *opstest.Wire) {
	ctrl.SetLogger(logr.Discard())
	env, admin := testcluster.Start(t, "../../config/crd")

	role := &rbacv1.ClusterRole{}
	load(t, "../../config/rbac/role.yaml", role)
	must(t, admin.Create(t.Context(), role))
	must(t, admin.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: role.Name},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: role.Name}},
	}))
	cfg := rest.CopyConfig(env.Config)
	cfg.Impersonate.UserName = role.Name

	wire = opstest.Tap(cfg)
	mgr, err := ctrl.NewManager(wire.Config(), ctrl.Options{
		Metrics:    metrics.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	must(t, err)
	must(t, (&controller.WebsiteReconciler{Client: mgr.GetClient(), Monitor: m}).SetupWithManager(mgr))
	var running sync.WaitGroup
	running.Go(func() {
		if err := mgr.Start(t.Context()); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(running.Wait)
	return admin, wire
}

func TestWebsiteLifecycle(t *testing.T) {
	ctx, targets := t.Context(), t.TempDir()
	c, wire := startOperator(t, monitor.Folder(targets))

	site, deployment := &webv1.Website{}, &appsv1.Deployment{}
	load(t, "../../config/samples/website.yaml", site)
	site.Namespace = "default"
	key := client.ObjectKeyFromObject(site)
	await := func(what string, done func() bool) {
		t.Helper()
		err := wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return done(), nil })
		if err != nil {
			t.Fatalf("never %s; requests: %v", what, wire.Requests())
		}
	}
	awaitReady := func(reason string) {
		t.Helper()
		await(reason, func() bool {
			must(t, c.Get(ctx, key, site))
			ready := meta.FindStatusCondition(site.Status.Conditions, webv1.Ready)
			return ready != nil && ready.Reason == reason && ready.ObservedGeneration == site.Generation
		})
		must(t, c.Get(ctx, key, deployment))
	}
	expectTargets := func(n int) {
		t.Helper()
		if files, err := os.ReadDir(targets); err != nil || len(files) != n {
			t.Errorf("monitoring has %v, %v; want %d targets", files, err, n)
		}
	}
	expectPages := func(want ...string) {
		t.Helper()
		var pages corev1.ConfigMapList
		must(t, c.List(ctx, &pages, client.InNamespace(site.Namespace)))
		var got []string
		for _, page := range pages.Items {
			got = append(got, page.Name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("got ConfigMaps %v, want %v", got, want)
		}
	}
	sessionKey := func() string {
		t.Helper()
		secret := &corev1.Secret{}
		must(t, c.Get(ctx, key, secret))
		return string(secret.Data["SESSION_KEY"])
	}

	must(t, c.Create(ctx, site))
	awaitReady("Starting")
	expectTargets(1)
	expectPages("hello.about", "hello.index")
	firstKey := sessionKey()

	site.Spec.Pages[1] = webv1.Page{Name: "news", HTML: "<h1>News</h1>"}
	must(t, c.Update(ctx, site))
	awaitReady("Starting")
	expectPages("hello.index", "hello.news")
	if got := sessionKey(); got == "" || got != firstKey {
		t.Errorf("the session key was %q and is now %q", firstKey, got)
	}

	deployment.Status = appsv1.DeploymentStatus{Replicas: 2, ReadyReplicas: 2}
	must(t, c.Status().Update(ctx, deployment))
	awaitReady("Serving")

	meta.SetStatusCondition(&site.Status.Conditions, metav1.Condition{Type: webv1.Quarantined, Status: metav1.ConditionTrue, Reason: "Malware"})
	must(t, c.Status().Update(ctx, site))
	awaitReady("Quarantined")
	if n := *deployment.Spec.Replicas; n != 0 {
		t.Errorf("a quarantined site has %d replicas", n)
	}

	const want = 7 + // created: the finalizer, five children and the status
		4 + // a page replaced: two ConfigMaps, the Deployment and the status
		1 + // ready: the status
		2 // quarantined: the Deployment and the status
	await("sent its writes", func() bool { return len(wire.Requests().Writes()) >= want })
	if writes := wire.Requests().Writes(); len(writes) != want {
		t.Errorf("got %d writes, want %d: %v", len(writes), want, writes)
	}

	must(t, c.Delete(ctx, site))
	await("deleted", func() bool { return apierrors.IsNotFound(c.Get(ctx, key, site)) })
	expectTargets(0)
}
