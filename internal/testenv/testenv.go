// Package testenv runs a real kube-apiserver and etcd on loopback for the
// project's tests, demo and benchmark. It never uses an existing cluster.
package testenv

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// Options says what to install in the server.
type Options struct {
	// CRDPaths are folders or files that hold CustomResourceDefinitions.
	CRDPaths []string
	// Webhooks are served from this process, and in force when Start returns.
	Webhooks []Webhook
	// Controllers names those of kube-controller-manager to run, such as
	// "deployment". They begin work a moment after Start returns.
	Controllers []string
}

// Env is a running API server with its etcd.
type Env struct {
	env             *envtest.Environment
	certDir         string
	stopWebhooks    func() error
	stopControllers func() error
}

// Start starts a server, first installing the binaries if need be (see
// [Binaries]). The caller must call [Env.Stop].
func Start(opts Options) (*Env, error) {
	bin, err := Binaries()
	if err != nil {
		return nil, err
	}
	// envtest would discard a folder of its own on Restart, and with it the
	// certificate that running clients trust.
	certDir, err := os.MkdirTemp("", "opsgen-apiserver-")
	if err != nil {
		return nil, err
	}
	server := &envtest.APIServer{Path: filepath.Join(bin, "kube-apiserver"), CertDir: certDir}
	server.Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").        // it rejects a loopback address
		Set("service-cluster-ip-range", "10.0.0.0/16"). // the default holds 254 Services
		Set("shutdown-send-retry-after", "true")        // or open watches hold up a stop for a minute
	etcd := &envtest.Etcd{Path: filepath.Join(bin, "etcd")}
	etcd.Configure().Set("quota-backend-bytes", "8000000000") // large objects can fill the default between compactions

	nothing := func() error { return nil }
	e := &Env{certDir: certDir, stopWebhooks: nothing, stopControllers: nothing}
	e.env = &envtest.Environment{
		UseExistingCluster:       new(false),
		ControlPlane:             envtest.ControlPlane{APIServer: server, Etcd: etcd},
		ControlPlaneStartTimeout: 2 * time.Minute,
		ControlPlaneStopTimeout:  time.Minute,
		CRDDirectoryPaths:        opts.CRDPaths,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: time.Minute},
		ErrorIfCRDPathMissing:    true,
		WebhookInstallOptions:    installOptions(opts.Webhooks),
	}
	if _, err = e.env.Start(); err == nil {
		err = e.serveWebhooks(opts.Webhooks)
	}
	if err == nil && len(opts.Controllers) > 0 {
		err = e.startControllers(bin, opts.Controllers)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start the API server in %s: %w", bin, err), e.Stop())
	}
	return e, nil
}

// Config returns a new administrator's config, with no client-side rate limit.
func (e *Env) Config() *rest.Config {
	cfg := rest.CopyConfig(e.env.Config)
	cfg.QPS = -1
	return cfg
}

// Kubeconfig returns the text of an administrator's kubeconfig, for another process.
func (e *Env) Kubeconfig() []byte { return e.env.KubeConfig }

// Restart stops the API server and starts it again at the same address. etcd
// keeps running, so the data survives and existing clients reconnect.
func (e *Env) Restart() error {
	server := e.env.ControlPlane.APIServer
	if err := server.Stop(); err != nil {
		return fmt.Errorf("stop the API server: %w", err)
	}
	if err := server.Start(); err != nil {
		return fmt.Errorf("restart the API server: %w", err)
	}
	return nil
}

// Stop ends the servers and removes their files.
func (e *Env) Stop() error {
	return errors.Join(e.stopControllers(), e.env.Stop(), e.stopWebhooks(), os.RemoveAll(e.certDir))
}

// Main is the body of a TestMain: it starts a server, stores it in *env, calls
// run, stops the server and exits.
//
//	var env *testenv.Env
//
//	func TestMain(m *testing.M) { testenv.Main(m.Run, &env, testenv.Options{}) }
func Main(run func() int, env **Env, opts Options) {
	code := 0
	e, err := Start(opts)
	if err == nil {
		*env = e
		code = run()
		err = e.Stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}
