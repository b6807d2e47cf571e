package testenv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const (
	kubernetesVersion = "1.34"
	setupEnvtest      = "sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.25.3"
)

// Binaries returns a folder that holds kube-apiserver and etcd. That is
// $KUBEBUILDER_ASSETS if set. Otherwise they are installed once into the user's
// cache folder: from conda-forge if micromamba is on PATH, else by setup-envtest.
func Binaries() (string, error) {
	if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" {
		if err := checkBinaries(dir); err != nil {
			return "", fmt.Errorf("KUBEBUILDER_ASSETS=%s: %w; name a folder with kube-apiserver and etcd, or unset it to have them installed", dir, err)
		}
		return dir, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("nowhere to install kube-apiserver and etcd: %w; set KUBEBUILDER_ASSETS to a folder that holds them", err)
	}
	link := filepath.Join(cache, "opsgen", "kubernetes-"+kubernetesVersion)
	if checkBinaries(link) == nil {
		return link, nil
	}
	var failures []error
	for _, from := range []installer{fromCondaForge, fromSetupEnvtest} {
		err := install(link, from)
		if err == nil {
			return link, nil
		}
		failures = append(failures, err)
	}
	return "", fmt.Errorf("cannot install kube-apiserver and etcd: install micromamba, or set KUBEBUILDER_ASSETS to a folder that holds both\n%w", errors.Join(failures...))
}

// An installer puts the binaries somewhere below dir and says where.
type installer func(dir string) (bin string, err error)

func fromCondaForge(dir string) (string, error) {
	prefix := filepath.Join(dir, "env")
	_, err := output("micromamba", "create", "--yes", "--quiet", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", "kubernetes-server="+kubernetesVersion, "etcd")
	return filepath.Join(prefix, "bin"), err
}

func fromSetupEnvtest(dir string) (string, error) {
	return output("go", "run", setupEnvtest, "use", kubernetesVersion, "--bin-dir", dir, "--print", "path")
}

// install works in a private folder and publishes it with one symlink, because
// go test runs packages in parallel and none may see half an installation.
func install(link string, from installer) error {
	if err := os.MkdirAll(filepath.Dir(link), 0o750); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(filepath.Dir(link), "install-")
	if err != nil {
		return err
	}
	bin, err := from(dir)
	if err == nil {
		err = checkBinaries(bin)
	}
	if err == nil {
		err = os.Symlink(bin, link)
	}
	if err == nil {
		return nil
	}
	_ = os.RemoveAll(dir) // at worst, a stray folder stays in the cache
	switch {
	case checkBinaries(link) == nil: // another process was quicker
		return nil
	case errors.Is(err, fs.ErrExist):
		return fmt.Errorf("%s is a broken installation: remove it", link)
	}
	return err
}

func checkBinaries(dir string) error {
	for _, name := range []string{"kube-apiserver", "etcd"} {
		if _, err := exec.LookPath(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

func output(name string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(context.Background(), name, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(string(out)), nil
}
