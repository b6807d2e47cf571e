// Package driver puts each peer through the same changes on a real API server,
// counts what it does, and checks the outcome. It runs in the module's root.
package driver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/examples/bench/internal/kubelet"
	"github.com/opsgen/opsgen/examples/bench/internal/operator"
	"github.com/opsgen/opsgen/examples/bench/internal/peers"
	"github.com/opsgen/opsgen/internal/testenv"
)

// Options says what to tell of a run as it goes.
type Options struct {
	Progress io.Writer // gets a line for each peer; may be nil
	Debug    bool      // the operators log to standard error
}

// Played is a scenario with its results.
type Played struct {
	Scenario
	ServerVersion string
	Results       []Result
}

// A cluster is the server of one scenario.
type cluster struct {
	Scenario
	options    Options
	kubeconfig []byte
	others     client.Client // plays everyone but the operator
}

// Play plays the scenario with each of its peers in turn, on a server of its own.
func Play(ctx context.Context, scenario Scenario, options Options) (played Played, err error) {
	ctrl.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	setup := testenv.Options{CRDPaths: []string{"../../examples/config/crd", "internal/database/crd"}}
	if scenario.PodStartup > 0 {
		setup.Controllers = []string{"deployment", "replicaset", "statefulset", "job"}
	}
	env, err := testenv.Start(setup)
	if err != nil {
		return played, err
	}
	defer func() { err = errors.Join(err, env.Stop()) }()

	kinds, err := operator.Scheme()
	if err != nil {
		return played, err
	}
	others, err := client.New(env.Config(), client.Options{Scheme: kinds})
	if err != nil {
		return played, err
	}
	clientset, err := kubernetes.NewForConfig(env.Config())
	if err != nil {
		return played, err
	}
	version, err := clientset.Discovery().ServerVersion()
	if err != nil {
		return played, err
	}

	ctx, stopKubelet := context.WithCancel(ctx)
	nodes, ctx := errgroup.WithContext(ctx)
	if scenario.PodStartup > 0 {
		nodes.Go(func() error { return kubelet.Run(ctx, clientset, scenario.PodStartup) })
	}
	results, err := cluster{scenario, options, env.Kubeconfig(), others}.play(ctx)
	stopKubelet()
	return Played{scenario, version.GitVersion, results}, errors.Join(err, nodes.Wait())
}

func (c cluster) play(ctx context.Context) ([]Result, error) {
	shared, err := c.prepare(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s, preparing: %w", c.Name, err)
	}
	var results []Result
	for _, peer := range c.Peers {
		start := time.Now()
		t := &trial{cluster: c, peer: peer}
		if c.SharedSetup {
			t.namespace, t.Setup = shared, nil
		}
		got, err := t.run(ctx)
		if err != nil {
			return nil, fmt.Errorf("%s, %s: %w", c.Name, peer, err)
		}
		results = append(results, got...)
		if c.options.Progress != nil {
			fmt.Fprintf(c.options.Progress, "%s: %s took %.1fs\n", c.Name, peer, time.Since(start).Seconds())
		}
	}
	return results, nil
}

// prepare plays a shared setup and returns its namespace. Other scenarios get
// one object made, or their first peer would pay for the servers' cold start.
func (c cluster) prepare(ctx context.Context) (namespace string, err error) {
	t := &trial{cluster: c, peer: peers.OnePass}
	t.Steps = nil
	if !c.SharedSetup {
		t.peer, t.Quirk, t.Objects, t.Setup = peers.Stock, "", 1, []Step{Create}
	}
	_, err = t.run(ctx)
	return t.namespace, err
}

func (c cluster) newNamespace(ctx context.Context) (string, error) {
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "trial-"}}
	err := c.others.Create(ctx, ns)
	return ns.Name, err
}
