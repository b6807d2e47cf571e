// Command assets prints a value for KUBEBUILDER_ASSETS, for tests that use
// envtest directly. It first installs kube-apiserver and etcd if need be.
package main

import (
	"fmt"
	"os"

	"github.com/opsgen/opsgen/internal/testenv"
)

func main() {
	dir, err := testenv.Binaries()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println(dir)
}
