// Package misuse must fail to compile, on its last call alone.
package misuse

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/opsgen/opsgen/testdata/golden/sections/api/v1"
	"github.com/opsgen/opsgen/testdata/golden/sections/ops"
)

func withSubresource(ctx context.Context, c client.Client, obj *v1.Pointer) error {
	return ops.Pointers(c).UpdateStatus(ctx, obj)
}

func withoutSubresource(ctx context.Context, c client.Client, obj *v1.Extra) error {
	return ops.Extras(c).UpdateStatus(ctx, obj)
}
