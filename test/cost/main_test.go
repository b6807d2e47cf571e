// Package cost measures the runtime's cost beside plain controller-runtime.
// Benchmarks compare CPU time. Costs that can be counted are tests.
package cost

import (
	"testing"

	"github.com/go-logr/logr"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/opsgen/opsgen/internal/testapi"
	"github.com/opsgen/opsgen/internal/testenv"
)

var server *testenv.Env

func TestMain(m *testing.M) {
	ctrl.SetLogger(logr.Discard())
	testenv.Main(m.Run, &server, testenv.Options{CRDPaths: []string{testapi.CRDs()}})
}
