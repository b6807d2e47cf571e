package driver

import (
	"time"

	"github.com/opsgen/opsgen/examples/bench/internal/operator"
	"github.com/opsgen/opsgen/examples/bench/internal/peers"
	"github.com/opsgen/opsgen/examples/bench/internal/website"
)

// Scenario is the setting in which each peer goes through the same steps.
type Scenario struct {
	Name    string
	About   string // one or two sentences, shown above its table
	App     operator.App
	Quirk   website.Quirk
	Objects int
	// PodStartup is how long a pod takes to become ready. Where it is zero,
	// neither kube-controller-manager nor a kubelet runs.
	PodStartup time.Duration
	Delays     operator.Delays // from the end of Setup

	Setup []Step // not measured
	// SharedSetup plays Setup once, and has each peer take the objects over from the last.
	SharedSetup bool
	Steps       []Step
	Peers       []peers.Peer
}

// Step is something that happens to every object while the operator is at rest.
type Step string

// The steps of every operator.
const (
	Create  Step = "create"
	Restart Step = "restart" // a new process takes over
	Resync  Step = "resync"  // every object is delivered again, unchanged
)

// The steps of a Database. Each but Create concerns both its StatefulSet and its Deployment.
const (
	ScaleUp   Step = "scale up"
	Upgrade   Step = "rolling upgrade"
	ScaleDown Step = "scale down"
)

// The steps of a Website.
const (
	EditImage   Step = "image edit"
	AddPages    Step = "two pages added"
	RemovePages Step = "two pages removed"
	EditLabel   Step = "label edit"
	DriftChild  Step = "child drift" // the Deployment's image is changed
	EditStatus  Step = "status edit" // a scanner quarantines the site
	Churn       Step = "churn"       // one site's image is edited amid changes to the others' Deployments
)

// The names of the scenarios that reports single out.
const (
	QuickPods    = "quick-pods"
	SlowPods     = "slow-pods"
	InSteps      = "steps"
	AfterRestart = "restart"
	UnderChurn   = "churn"
)

// Window is how long an operator that may never come to rest is watched. It is
// long enough for a follow-up.
const Window = 4 * time.Second

// Example returns the scenario from which the demo is made.
func Example() Scenario {
	return Scenario{
		Name: "example", About: "The example operator, beside the same operator on plain controller-runtime. " +
			"opsgen never drops the event of a delete, so removing pages costs one more reconcile.",
		App: operator.Website, Objects: 20,
		Steps: []Step{Create, EditImage, AddPages, RemovePages, EditLabel, DriftChild, EditStatus, Resync},
		Peers: []peers.Peer{peers.Stock, peers.Predicate, peers.Defaults, peers.OnePass},
	}
}

// Scenarios returns the benchmark's scenarios. A peer is left out where it
// would only repeat another's figures, to keep the whole run short.
func Scenarios() []Scenario {
	const quick, slow = 200 * time.Millisecond, 2200 * time.Millisecond
	rollouts := []Step{Create, ScaleUp, Upgrade, ScaleDown}
	return []Scenario{
		{
			Name: QuickPods, About: "Pods start quickly, so children's status changes several times a second.",
			App: operator.Database, Objects: 5, PodStartup: quick, Steps: rollouts,
			Peers: []peers.Peer{peers.Stock, peers.Apply, peers.Predicate, peers.RateLimited, peers.Defaults, peers.Tuned},
		},
		{
			Name: SlowPods, About: "Pods take over twice the interval of the rate limit and of `CoalesceStatus`, as real ones do, so neither can merge one pod's events with the next's.",
			App: operator.Database, Objects: 5, PodStartup: slow, Steps: rollouts,
			Peers: []peers.Peer{peers.Stock, peers.Predicate, peers.RateLimited, peers.Defaults, peers.Tuned},
		},
		{
			Name: InSteps, About: "The operator takes one step a reconcile, and relies on its status write's event for the next. `OnePass()` would stall it.",
			App: operator.DatabaseInSteps, Objects: 5, PodStartup: quick, Steps: rollouts,
			Peers: []peers.Peer{peers.Stock, peers.Defaults},
		},
		{
			Name: AfterRestart, About: "A new process takes over Databases that need no change, and then resyncs them.",
			App: operator.Database, Objects: 5, PodStartup: quick, Setup: []Step{Create}, Steps: []Step{Restart, Resync},
			Peers: []peers.Peer{peers.Stock, peers.Apply, peers.Defaults, peers.Tuned},
		},
		{
			Name: UnderChurn, About: "The Deployments of all Websites but one change their status twice, faster than the operator can follow. " +
				"Between the two waves that one's spec is edited; the time runs from that edit to its own last write.",
			App: operator.Website, Objects: 1001, Delays: operator.Delays{Work: 20 * time.Millisecond},
			Setup: []Step{Create}, SharedSetup: true, Steps: []Step{Churn},
			Peers: []peers.Peer{peers.Stock, peers.Predicate, peers.Defaults, peers.Tuned},
		},
		Example(),
		{
			Name: "stale-cache", About: "Each Website also needs one child with a generated name, which a stale cache makes an operator create twice.",
			App: operator.Website, Quirk: website.GeneratedChild, Objects: 40, Delays: operator.Delays{Lag: 200 * time.Millisecond},
			Steps: []Step{Create},
			Peers: []peers.Peer{peers.Stock, peers.RateLimited, peers.Defaults, peers.OnePass},
		},
		{
			Name: "heartbeat", About: "Each reconcile writes the time into the status.",
			App: operator.Website, Quirk: website.Heartbeat, Objects: 5, Steps: []Step{Create},
			Peers: []peers.Peer{peers.Stock, peers.Defaults, peers.OnePass},
		},
		{
			Name: "failing", About: "Each reconcile fails, and writes a new message into the status. Few reconciles mean that backoff holds.",
			App: operator.Website, Quirk: website.Failing, Objects: 5, Steps: []Step{Create},
			Peers: []peers.Peer{peers.Stock, peers.Defaults},
		},
	}
}
