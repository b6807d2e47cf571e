package testenv_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/opsgen/opsgen/internal/testenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestDataAndWebhooksSurviveRestart(t *testing.T) {
	t.Setenv("USE_EXISTING_CLUSTER", "true")
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "absent"))
	env, err := testenv.Start(testenv.Options{
		CRDPaths: []string{"testdata"},
		Webhooks: []testenv.Webhook{{
			Resource: schema.GroupResource{Group: "testenv.opsgen.test", Resource: "things"},
			Handler: func(context.Context, admission.Request) admission.Response {
				return admission.PatchResponseFromRaw([]byte(`{"metadata":{}}`), []byte(`{"metadata":{"labels":{"hooked":"yes"}}}`))
			},
		}},
	})
	must(t, err)
	defer func() { must(t, env.Stop()) }()
	c, err := client.NewWithWatch(env.Config(), client.Options{})
	must(t, err)

	create := func(name string) *unstructured.Unstructured {
		thing := &unstructured.Unstructured{}
		thing.SetAPIVersion("testenv.opsgen.test/v1")
		thing.SetKind("Thing")
		thing.SetName(name)
		must(t, c.Create(t.Context(), thing))
		if thing.GetLabels()["hooked"] != "yes" {
			t.Errorf("the webhook missed %q", name)
		}
		return thing
	}
	before := create("before")
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(before.GroupVersionKind())
	open, err := c.Watch(t.Context(), list)
	must(t, err)
	defer open.Stop()

	must(t, env.Restart())
	for range open.ResultChan() { // ends only if the server really went away
		continue
	}
	must(t, c.Get(t.Context(), client.ObjectKeyFromObject(before), before))
	create("after")
}

// fakeTools leaves the given shell scripts alone on PATH, with an empty cache.
func fakeTools(t *testing.T, scripts map[string]string) {
	t.Helper()
	dir := t.TempDir()
	for name, body := range scripts {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\nPATH=/bin:/usr/bin\n"+body), 0o700))
	}
	t.Setenv("PATH", dir)
	t.Setenv("KUBEBUILDER_ASSETS", "")
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
}

func TestBinariesAreInstalledInOrderOfPreference(t *testing.T) {
	const fill = `mkdir -p $d; for f in etcd kube-apiserver; do basename $0 >$d/$f; chmod +x $d/$f; done; echo $d`
	const micromamba, goRun = `d=$5/bin; ` + fill, `d=$6/k8s; ` + fill
	for name, tc := range map[string]struct {
		tools map[string]string
		want  string
	}{
		"both":             {map[string]string{"micromamba": micromamba, "go": goRun}, "micromamba"},
		"no micromamba":    {map[string]string{"go": goRun}, "go"},
		"micromamba fails": {map[string]string{"micromamba": "exit 1", "go": goRun}, "go"},
	} {
		t.Run(name, func(t *testing.T) {
			fakeTools(t, tc.tools)
			var packages sync.WaitGroup
			for range 4 {
				packages.Go(func() {
					dir, err := testenv.Binaries()
					got, _ := os.ReadFile(filepath.Join(dir, "etcd"))
					if err != nil || strings.TrimSpace(string(got)) != tc.want {
						t.Errorf("installed by %q, error %v; want %s", got, err, tc.want)
					}
				})
			}
			packages.Wait()
		})
	}
}

func TestMissingBinariesNameTheRemedy(t *testing.T) {
	fakeTools(t, map[string]string{"go": "echo offline >&2; exit 1"})
	for assets, want := range map[string]string{"": "install micromamba", t.TempDir(): "or unset it"} {
		t.Setenv("KUBEBUILDER_ASSETS", assets)
		if _, err := testenv.Start(testenv.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("KUBEBUILDER_ASSETS=%q: got %v, want %q", assets, err, want)
		}
	}
}

func TestControllersNeedTheirBinary(t *testing.T) {
	installed, err := testenv.Binaries()
	must(t, err)
	assets := t.TempDir()
	for _, name := range []string{"kube-apiserver", "etcd"} {
		must(t, os.Symlink(filepath.Join(installed, name), filepath.Join(assets, name)))
	}
	t.Setenv("KUBEBUILDER_ASSETS", assets)
	if _, err := testenv.Start(testenv.Options{Controllers: []string{"job"}}); !errors.Is(err, testenv.ErrNoControllerManager) {
		t.Errorf("got %v, want %v", err, testenv.ErrNoControllerManager)
	}
}
