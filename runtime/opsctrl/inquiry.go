package opsctrl

import (
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// inquiry is a queue that holds nothing, and only notes whether req was added.
type inquiry struct {
	req   reconcile.Request
	added atomic.Bool
}

func (q *inquiry) Add(req reconcile.Request) {
	if req == q.req {
		q.added.Store(true)
	}
}

func (q *inquiry) AddAfter(req reconcile.Request, _ time.Duration) { q.Add(req) }
func (q *inquiry) AddRateLimited(req reconcile.Request)            { q.Add(req) }
func (*inquiry) Get() (reconcile.Request, bool)                    { return reconcile.Request{}, true }
func (*inquiry) Done(reconcile.Request)                            {}
func (*inquiry) Forget(reconcile.Request)                          {}
func (*inquiry) NumRequeues(reconcile.Request) int                 { return 0 }
func (*inquiry) Len() int                                          { return 0 }
func (*inquiry) ShutDown()                                         {}
func (*inquiry) ShutDownWithDrain()                                {}
func (*inquiry) ShuttingDown() bool                                { return false }
