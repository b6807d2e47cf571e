package testenv

import (
	"reflect"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ReadYourWrites returns the options that turn on controller-runtime's
// read-your-writes client, and whether the linked version has one. The field is
// experimental and v0.24 lacks it, so naming it would break the build.
func ReadYourWrites() (*client.CacheOptions, bool) {
	options := &client.CacheOptions{}
	field := reflect.ValueOf(options).Elem().FieldByName("EnableReadYourWritesConsistency")
	if !field.IsValid() {
		return options, false
	}
	field.Set(reflect.ValueOf(new(true)))
	return options, true
}
