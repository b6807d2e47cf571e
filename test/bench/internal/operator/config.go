// Package operator runs one operator in a process of its own, and measures it
// there. A new process shares no memory with the one before, which makes a
// restart real and keeps one peer from warming anything for the next.
package operator

import (
	"errors"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	webv1 "github.com/opsgen/opsgen/examples/api/v1"
	"github.com/opsgen/opsgen/examples/bench/internal/database"
	"github.com/opsgen/opsgen/examples/bench/internal/database/api"
	"github.com/opsgen/opsgen/examples/bench/internal/peers"
	"github.com/opsgen/opsgen/examples/bench/internal/website"
	"github.com/opsgen/opsgen/examples/internal/controller"
	"github.com/opsgen/opsgen/runtime/write"
)

// Workers is how many reconciles every operator may run at once.
const Workers = 4

// App says which operator to run.
type App string

// The operators.
const (
	Website         App = "website" // the example
	Database        App = "database"
	DatabaseInSteps App = "database-in-steps"
)

// Config says what a process runs.
type Config struct {
	App        App
	Quirk      website.Quirk
	Peer       peers.Peer
	Kubeconfig []byte
	Namespace  string
	Debug      bool // log to standard error
}

// Scheme returns the kinds of all the operators.
func Scheme() (*runtime.Scheme, error) {
	kinds := runtime.NewScheme()
	return kinds, errors.Join(scheme.AddToScheme(kinds), webv1.AddToScheme(kinds), api.AddToScheme(kinds))
}

// watched is what an operator watches.
type watched struct {
	kind     client.Object
	resource string // kind's plural
	children []client.Object
}

func (a App) watched() watched {
	if a == Website {
		return watched{&webv1.Website{}, "websites", website.ChildKinds()}
	}
	return watched{&api.Database{}, "databases", database.ChildKinds()}
}

func (cfg Config) reconciler(c client.Client) reconcile.Reconciler {
	switch {
	case cfg.App == Database:
		return database.AllAtOnce(cfg.store(c))
	case cfg.App == DatabaseInSteps:
		return database.InSteps(cfg.store(c))
	case cfg.Peer.IsOpsgen():
		return &controller.WebsiteReconciler{Client: c, Monitor: website.Monitor{Quirk: cfg.Quirk, Client: write.Filtered(c)}}
	}
	return website.Plain{Client: c, Monitor: website.Monitor{Quirk: cfg.Quirk, Client: c}}
}

func (cfg Config) store(c client.Client) database.Store {
	switch {
	case cfg.Peer.IsOpsgen():
		return database.Typed{Client: c}
	case cfg.Peer == peers.Apply:
		return database.Applying{Updating: database.Updating{Client: c}}
	}
	return database.Updating{Client: c}
}
