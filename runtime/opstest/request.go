package opstest

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// Request describes one HTTP request for a resource. It also serves as a
// pattern, in which a zero field matches anything.
type Request struct {
	Method      string          // "GET", "POST", "PUT", "PATCH" or "DELETE"
	Verb        string          // as in RBAC: "get", "list", "watch", "create", "update", "patch", "delete" or "deletecollection"
	Resource    string          // the plural, such as "deployments"
	Subresource string          // such as "status"
	Namespace   string          // empty across namespaces and for cluster-scoped kinds
	Name        string          // empty for a create, whose URL has none
	PatchType   types.PatchType // set for a patch; an apply is types.ApplyPatchType
	Code        int             // the status that the client saw; 0 if it saw none, and in a Hook
}

// String reads like "patch widgets/status default/a: 200".
func (r Request) String() string {
	return fmt.Sprintf("%s %s %s: %d", r.Verb, path.Join(r.Resource, r.Subresource), path.Join(r.Namespace, r.Name), r.Code)
}

// IsWrite reports whether the request asks for a change.
func (r Request) IsWrite() bool { return r.Method != http.MethodGet }

func (r Request) matches(p Request) bool {
	return fits(r.Method, p.Method) && fits(r.Verb, p.Verb) && fits(r.Resource, p.Resource) &&
		fits(r.Subresource, p.Subresource) && fits(r.Namespace, p.Namespace) && fits(r.Name, p.Name) &&
		fits(r.PatchType, p.PatchType) && fits(r.Code, p.Code)
}

func fits[T comparable](value, pattern T) bool {
	var zero T
	return pattern == zero || pattern == value
}

// Requests is a list of recorded requests.
type Requests []Request

// Where returns the requests that match pattern.
func (rs Requests) Where(pattern Request) Requests {
	return slices.DeleteFunc(slices.Clone(rs), func(r Request) bool { return !r.matches(pattern) })
}

// Writes returns the requests that ask for a change.
func (rs Requests) Writes() Requests {
	return slices.DeleteFunc(slices.Clone(rs), func(r Request) bool { return !r.IsWrite() })
}

// parseRequest reports false for a URL that names no resource.
func parseRequest(req *http.Request) (Request, bool) {
	parts := strings.Split(strings.Trim(req.URL.Path, "/"), "/")
	root := slices.IndexFunc(parts, func(s string) bool { return s == "api" || s == "apis" })
	if root < 0 {
		return Request{}, false
	}
	start := root + 2 // api/VERSION
	if parts[root] == "apis" {
		start++ // apis/GROUP/VERSION
	}
	if start >= len(parts) {
		return Request{}, false
	}
	parts = parts[start:]

	r := Request{Method: req.Method}
	// "status" and "finalize" are subresources of the Namespace itself.
	if len(parts) > 2 && parts[0] == "namespaces" && parts[2] != "status" && parts[2] != "finalize" {
		r.Namespace, parts = parts[1], parts[2:]
	}
	parts = append(parts, "", "")
	r.Resource, r.Name, r.Subresource = parts[0], parts[1], parts[2]

	switch {
	case r.Method == http.MethodPost:
		r.Verb = "create"
	case r.Method == http.MethodPut:
		r.Verb = "update"
	case r.Method == http.MethodPatch:
		r.Verb, r.PatchType = "patch", types.PatchType(req.Header.Get("Content-Type"))
	case r.Method == http.MethodDelete && r.Name == "":
		r.Verb = "deletecollection"
	case r.Method == http.MethodDelete:
		r.Verb = "delete"
	case req.URL.Query().Get("watch") == "true":
		r.Verb = "watch"
	case r.Name == "":
		r.Verb = "list"
	default:
		r.Verb = "get"
	}
	return r, true
}
