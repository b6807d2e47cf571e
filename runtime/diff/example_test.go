package diff_test

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi/ops"
	"github.com/opsgen/opsgen/internal/testenv"
	"github.com/opsgen/opsgen/runtime/diff"
	"github.com/opsgen/opsgen/runtime/write"
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// With write.DryRun, a diff previews a write.
func ExampleObjects() {
	server, err := testenv.Start(testenv.Options{})
	must(err)
	defer func() { must(server.Stop()) }()
	c, err := client.New(server.Config(), client.Options{})
	must(err)
	ctx, configMaps := context.Background(), ops.ConfigMaps(c)
	current := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "theme"}, Data: map[string]string{"colour": "red"}}
	must(configMaps.Create(ctx, current))

	preview := current.DeepCopy()
	must(configMaps.Patch(ctx, preview, func(cm *corev1.ConfigMap) { cm.Data["size"] = "large" }, write.DryRun()))
	text, err := diff.Objects(current, preview)
	must(err)

	// go-cmp varies its spacing on purpose.
	fmt.Println(strings.Join(strings.Fields(changedLines(text)), " "))
	// Output: + "size": string("large"),
}
