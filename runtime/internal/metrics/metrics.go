// Package metrics declares opsgen's metrics on controller-runtime's registry.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var factory = promauto.With(metrics.Registry)

// No label names an object, so the number of series is bounded by the program's
// controllers and kinds.
var (
	Events = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "opsgen_events_total",
		Help: "Requests that watch events asked for, by verdict: enqueued, coalesced, or echo of the key's own write.",
	}, []string{"controller", "verdict"})

	Writes = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "opsgen_writes_total",
		Help: "Writes by intent and outcome: sent, skipped, conflict or failed.",
	}, []string{"controller", "kind", "intent", "outcome"})

	WritesOutsidePass = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "opsgen_writes_outside_pass_total",
		Help: "Typed writes made outside any pass of an opsctrl controller, which are never filtered.",
	}, []string{"kind"})

	FollowUps = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "opsgen_follow_ups_total",
		Help: "Reconciles that ran in place of a dropped echo, by whether they found work.",
	}, []string{"controller", "found_work"})

	GateWaits = factory.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "opsgen_gate_wait_seconds",
		Help:    "How long keys waited for the cache to hold their earlier writes.",
		Buckets: prometheus.ExponentialBuckets(0.001, 4, 8),
	}, []string{"controller"})

	MissedDeadlines = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "opsgen_gate_deadlines_missed_total",
		Help: "Writes that had not reached the cache by the gate's deadline.",
	}, []string{"controller"})
)
