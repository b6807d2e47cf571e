package filter

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr/funcr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/opsgen/opsgen/runtime/window"
)

const (
	deadline = 5 * time.Second
	ms       = time.Millisecond
	second   = time.Second
)

var (
	podKind = corev1.SchemeGroupVersion.WithKind("Pod")
	theKey  = reconcile.Request{NamespacedName: client.ObjectKey{Namespace: "ns", Name: "own"}}
)

func podName(name string) window.Object {
	return window.Object{GroupKind: podKind.GroupKind(), Namespace: "ns", Name: name}
}

// fakeCache holds pods. Like a cache with DefaultNamespaces, it shows no store.
type fakeCache struct {
	cache.Cache
	informer fakeInformer
	pods     sync.Map // name to *corev1.Pod
}

type fakeInformer struct {
	cache.Informer
	listener toolscache.ResourceEventHandler
}

func (c *fakeCache) GetInformer(context.Context, client.Object, ...cache.InformerGetOption) (cache.Informer, error) {
	return &c.informer, nil
}

func (c *fakeCache) Get(_ context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	pod, ok := c.pods.Load(key.Name)
	if !ok {
		return apierrors.NewNotFound(corev1.Resource("pods"), key.Name)
	}
	*obj.(*corev1.Pod) = *pod.(*corev1.Pod)
	return nil
}

func (*fakeInformer) HasSynced() bool { return true }
func (*fakeInformer) IsStopped() bool { return false }

func (i *fakeInformer) AddEventHandler(h toolscache.ResourceEventHandler) (toolscache.ResourceEventHandlerRegistration, error) {
	i.listener = h
	return nil, nil
}

// sim is a controller with one key and one worker, on synctest's clock. Every pod maps to that key.
type sim struct {
	*testing.T
	filter *Filter
	queue  priorityqueue.PriorityQueue[reconcile.Request]
	cache  fakeCache
	watch  *Watch
	start  time.Time

	// mu is held by a pass, and by the test while it acts or looks.
	mu sync.Mutex
	// reconcile gets the number of the pass, from 0.
	reconcile func(p *Pass, n int) (reconcile.Result, error)
	// lag is how long an event takes to reach the cache.
	lag     time.Duration
	stored  map[string]*corev1.Pod
	version int
	passes  []time.Duration

	findings chan Finding
	log      chan string
}

// simulate runs test with default settings, as changed by tune unless that is nil.
func simulate(t *testing.T, tune func(*Config), test func(*sim)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &sim{T: t, start: time.Now(), stored: map[string]*corev1.Pod{}, findings: make(chan Finding, 1000), log: make(chan string, 1000)}
		s.reconcile = func(*Pass, int) (reconcile.Result, error) { return reconcile.Result{}, nil }
		s.queue = priorityqueue.New("", func(o *priorityqueue.Opts[reconcile.Request]) {
			o.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](10*second, time.Hour)
		})
		defer s.queue.ShutDown()
		config := Config{
			Controller: t.Name(), Watches: &Watches{}, Own: podKind.GroupKind(), Deadline: deadline, FollowUps: true,
			Log:    funcr.New(func(_, line string) { s.log <- line }, funcr.Options{}),
			Report: func(f Finding) { s.findings <- f },
		}
		if tune != nil {
			tune(&config)
		}
		s.watch = &Watch{Cache: &s.cache, GVK: podKind, Prototype: &corev1.Pod{}}
		config.Watches.Add(s.watch)
		s.filter = New(config, s.queue)
		s.watch.Look(podName("own")) // which makes it listen
		go s.work()
		test(s)
	})
}

// work is the loop of controller-runtime's worker, behind the gate.
func (s *sim) work() {
	for {
		req, priority, shutdown := s.queue.GetWithPriority()
		if shutdown {
			return
		}
		if _, ok := s.filter.Admit(req, priority); ok {
			s.pass(req)
			s.filter.Done(req)
		}
		s.queue.Done(req)
	}
}

func (s *sim) pass(req reconcile.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, p := s.filter.Begin(context.Background(), req)
	s.passes = append(s.passes, time.Since(s.start))
	result, err := s.reconcile(p, len(s.passes)-1)
	p.End(result, err)
	opts := priorityqueue.AddOpts{RateLimited: err != nil, After: result.RequeueAfter}
	if err == nil {
		s.queue.Forget(req)
	}
	if opts.RateLimited || opts.After > 0 {
		s.filter.Note(opts, req)
		s.queue.AddWithOpts(opts, req)
	}
}

// store changes a pod, or makes it, and sends the event on its way.
func (s *sim) store(name string, edit func(*corev1.Pod)) (before, after string) {
	e, pod := &Event{Watch: s.watch, Type: window.Add}, &corev1.Pod{}
	if old := s.stored[name]; old != nil {
		e.Type, e.Old, pod = window.Update, old, old.DeepCopy()
	}
	before = pod.ResourceVersion
	s.version++
	pod.Namespace, pod.Name, pod.UID, pod.ResourceVersion = "ns", name, s.uid(name), strconv.Itoa(s.version)
	edit(pod)
	e.New, s.stored[name] = pod, pod
	deliver := func() {
		s.cache.pods.Store(name, pod)
		s.cache.informer.listener.OnAdd(pod, false)
		if name != "unrelated" {
			s.filter.Offer(e, priorityqueue.AddOpts{}, theKey)
		}
	}
	if s.lag == 0 {
		deliver()
	} else {
		time.AfterFunc(s.lag, deliver)
	}
	return before, pod.ResourceVersion
}

func editSpec(pod *corev1.Pod)   { pod.Spec.Hostname += "x" }
func editStatus(pod *corev1.Pod) { pod.Status.Message += "x" }

// write makes a pass write a pod's status. paths is what counts as work in that.
func (s *sim) write(p *Pass, name string, paths ...string) {
	w := &window.Write{Object: podName(name), UID: string(s.uid(name)), Intent: window.Status}
	p.Sending(w.Object)
	if w.Base, w.Result = s.store(name, editStatus); w.Base == "" {
		w.Verb = window.Created
	}
	var work []window.Work
	for _, path := range paths {
		work = append(work, window.Work{Object: w.Object, Path: path})
	}
	p.Answered(w, work)
}

// each sets a reconciler that neither fails nor asks for a requeue.
func (s *sim) each(work func(p *Pass, n int)) {
	s.reconcile = func(p *Pass, n int) (reconcile.Result, error) { work(p, n); return reconcile.Result{}, nil }
}

// until lets everything happen that is due by that time.
func (s *sim) until(t time.Duration) {
	time.Sleep(t - time.Since(s.start))
	synctest.Wait()
}

// foreign has someone else change a pod at that time.
func (s *sim) foreign(t time.Duration, name string, edit func(*corev1.Pod)) {
	s.until(t)
	s.mu.Lock()
	s.store(name, edit)
	s.mu.Unlock()
	synctest.Wait()
}

func (s *sim) passesBy(t time.Duration) []time.Duration {
	s.until(t)
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.passes)
}

// wantPasses checks when passes began, up to a time.
func (s *sim) wantPasses(by time.Duration, want ...time.Duration) {
	s.Helper()
	if got := s.passesBy(by); !slices.Equal(got, want) {
		s.Errorf("by %v passes began at %v, want %v", by, got, want)
	}
}

// wantKeys checks how many keys the filter remembers at a time.
func (s *sim) wantKeys(at time.Duration, want int) {
	s.Helper()
	s.until(at)
	s.filter.mu.Lock()
	defer s.filter.mu.Unlock()
	if got := len(s.filter.keys); got != want {
		s.Errorf("at %v the filter has %d keys, want %d", at, got, want)
	}
}

// uid differs between tests, since package memory is shared.
func (s *sim) uid(name string) types.UID { return types.UID(s.Name() + "/" + name) }
