package testenv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// ErrNoControllerManager is returned by [Start] when [Options.Controllers] is
// set and the folder of binaries has no kube-controller-manager.
var ErrNoControllerManager = errors.New("kube-controller-manager is not beside kube-apiserver, since setup-envtest does not supply it: " +
	"set KUBEBUILDER_ASSETS to a folder that has all three servers, such as the bin folder of conda-forge's kubernetes-server and etcd")

// startControllers runs kube-controller-manager against e, with no port of its own.
func (e *Env) startControllers(bin string, controllers []string) error {
	path, err := exec.LookPath(filepath.Join(bin, "kube-controller-manager"))
	if err != nil {
		return ErrNoControllerManager
	}
	kubeconfig := filepath.Join(e.certDir, "controller-manager.kubeconfig")
	if err := os.WriteFile(kubeconfig, e.Kubeconfig(), 0o600); err != nil {
		return err
	}

	var log bytes.Buffer
	cmd := exec.CommandContext(context.Background(), path,
		"--kubeconfig="+kubeconfig, "--controllers="+strings.Join(controllers, ","),
		"--bind-address=127.0.0.1", "--secure-port=0", "--leader-elect=false",
		"--kube-api-qps=200", "--kube-api-burst=400") // the default of 20 would set the pace of every rollout
	cmd.Stderr = &log
	if err := cmd.Start(); err != nil {
		return err
	}
	e.stopControllers = func() error {
		_ = cmd.Process.Kill() // fails only if it has ended, which is reported below
		_ = cmd.Wait()
		if cmd.ProcessState.Exited() { // by itself, and not by the signal
			return fmt.Errorf("kube-controller-manager ended early: %s\n%s", cmd.ProcessState, &log)
		}
		return nil
	}
	return nil
}
