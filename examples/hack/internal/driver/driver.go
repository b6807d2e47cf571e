// Package driver puts each peer through the same changes on one real API
// server, counts what it does, and checks the outcome.
package driver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	webv1 "github.com/opsgen/opsgen/examples/api/v1"
	"github.com/opsgen/opsgen/internal/testenv"
)

// Server is an API server with the Website CRD.
type Server struct {
	*testenv.Env
	// Version is the server's, such as "v1.34.3".
	Version string

	others client.Client // plays everyone but the operator
}

// Start starts a server with the CRDs in crdDir. It also silences the process's
// loggers, since conflicts and failures are expected, and counted.
func Start(crdDir string) (*Server, error) {
	ctrl.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	env, err := testenv.Start(testenv.Options{CRDPaths: []string{crdDir}})
	if err != nil {
		return nil, err
	}
	s := &Server{Env: env}
	if err := s.connect(); err != nil {
		return nil, errors.Join(err, env.Stop())
	}
	return s, nil
}

func (s *Server) connect() error {
	version, err := discovery.NewDiscoveryClientForConfigOrDie(s.Config()).ServerVersion()
	if err != nil {
		return err
	}
	s.Version = version.GitVersion
	kinds := runtime.NewScheme()
	if err := errors.Join(scheme.AddToScheme(kinds), webv1.AddToScheme(kinds)); err != nil {
		return err
	}
	s.others, err = client.New(s.Config(), client.Options{Scheme: kinds})
	return err
}

// Run plays the scenario with each of its peers in turn, and tells progress of each.
func (s *Server) Run(ctx context.Context, scenario Scenario, progress io.Writer) ([]Result, error) {
	var results []Result
	order := slices.Clone(scenario.Peers)
	for range scenario.Rounds {
		for _, peer := range order {
			start := time.Now()
			got, err := (&trial{Server: s, Scenario: scenario, peer: peer}).run(ctx)
			if err != nil {
				return nil, fmt.Errorf("%s, %s: %w", scenario.Name, peer, err)
			}
			results = append(results, got...)
			fmt.Fprintf(progress, "%s: %s took %.1fs\n", scenario.Name, peer, time.Since(start).Seconds())
		}
		slices.Reverse(order) // so that a server that slows with time favours nobody
	}
	return results, nil
}
