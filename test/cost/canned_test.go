package cost

import (
	"bytes"
	"io"
	"net/http"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/opsgen/opsgen/internal/testapi"
)

// canned accepts creates and deletes of built-in kinds at once, and stores nothing,
// so the cache never catches up with them. It finds no object for any other request.
type canned struct{ reads atomic.Int64 }

var (
	cannedScheme = testapi.Scheme()
	// The client sends built-in kinds as protobuf, and the server answers in kind.
	codec = protobuf.NewSerializer(cannedScheme, cannedScheme)
)

func stamp(obj client.Object, version string) {
	obj.SetUID(types.UID(obj.GetNamespace() + "/" + obj.GetName()))
	obj.SetResourceVersion(version)
}

func (c *canned) RoundTrip(req *http.Request) (*http.Response, error) {
	status := &metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusSuccess}
	switch req.Method {
	case http.MethodDelete:
		return respond(req, http.StatusOK, status)
	case http.MethodPost:
		body, err := io.ReadAll(req.Body)
		if err != nil {
			return nil, err
		}
		obj, _, err := codec.Decode(body, nil, nil)
		if err != nil {
			return nil, err
		}
		stamp(obj.(client.Object), "9000000000")
		return respond(req, http.StatusCreated, obj)
	}
	c.reads.Add(1)
	status.Status, status.Reason, status.Code = metav1.StatusFailure, metav1.StatusReasonNotFound, http.StatusNotFound
	return respond(req, http.StatusNotFound, status)
}

func respond(req *http.Request, code int, obj runtime.Object) (*http.Response, error) {
	body, err := runtime.Encode(codec, obj)
	header := http.Header{"Content-Type": {runtime.ContentTypeProtobuf}}
	return &http.Response{StatusCode: code, Header: header, Body: io.NopCloser(bytes.NewReader(body)), Request: req}, err
}
