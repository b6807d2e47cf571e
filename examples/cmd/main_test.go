package main

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	webv1 "github.com/opsgen/opsgen/examples/api/v1"
	"github.com/opsgen/opsgen/examples/internal/testcluster"
)

// With this variable set, the test binary is the operator.
const asOperator = "RUN_AS_OPERATOR"

func TestMain(m *testing.M) {
	if os.Getenv(asOperator) != "" {
		main()
		return
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestDebugLogsAndMetrics(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	env, c := testcluster.Start(t, "../config/crd")
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, os.WriteFile(kubeconfig, env.KubeConfig, 0o600))

	must(t, c.Create(ctx, &webv1.Website{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "a"}, Spec: webv1.WebsiteSpec{Image: "nginx"}}))

	free, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	must(t, err)
	must(t, free.Close())
	operator := exec.CommandContext(ctx, os.Args[0], "-debug", "-kubeconfig", kubeconfig, "-targets", t.TempDir(), "-metrics-bind-address", free.Addr().String())
	operator.Env = append(os.Environ(), asOperator+"=1")
	stderr, err := operator.StderrPipe()
	must(t, err)
	must(t, operator.Start())
	defer func() {
		cancel()
		_ = operator.Wait() // it was killed
	}()

	for log := bufio.NewScanner(stderr); !strings.Contains(log.Text(), "echo"); t.Log(log.Text()) {
		if !log.Scan() {
			t.Fatal("the operator logged no dropped echo")
		}
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+free.Addr().String()+"/metrics", nil)
	must(t, err)
	resp, err := http.DefaultClient.Do(req)
	must(t, err)
	defer resp.Body.Close()
	if body, err := io.ReadAll(resp.Body); err != nil || !strings.Contains(string(body), "\nopsgen_") {
		t.Errorf("no opsgen metric: %v\n%s", err, body)
	}
}
