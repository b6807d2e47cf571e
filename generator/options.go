package generator

import (
	"cmp"
	"fmt"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/markers"
)

const optionPrefix = "opsgen:"

// options are the user's choices for one kind. They are written the same way
// after "+opsgen:" in a marker and after a comma on the command line.
type options struct {
	name, plural, applyConfig string
	skip, status, lastApplied toggle
}

// A toggle is a boolean that may be left unsaid.
type toggle int8

const (
	unsaid toggle = iota
	on
	off
)

var optionNames = []string{"skip", "name", "plural", "status", "lastApplied", "applyConfig"}

// set applies one setting, such as "skip" or "plural=Mice".
func (o *options) set(setting string) (err error) {
	name, _, _ := strings.Cut(setting, "=")
	switch name = strings.TrimSuffix(name, ":"); name {
	case "skip":
		o.skip, err = parseToggle(name, setting)
	case "status":
		o.status, err = parseToggle(name, setting)
	case "lastApplied":
		o.lastApplied, err = parseToggle(name, setting)
	case "name":
		o.name, err = parseName(name, setting)
	case "plural":
		o.plural, err = parseName(name, setting)
	case "applyConfig":
		if o.applyConfig, err = parseMarker[string](name, setting); err != nil || o.applyConfig == "" {
			return fmt.Errorf("%s needs a value; write %[1]s=<import path>", name)
		}
	default:
		if guess := nearest(name, optionNames); guess != "" {
			return fmt.Errorf("unknown option %q; did you mean %s?", name, guess)
		}
		return fmt.Errorf("unknown option %q; use one of %s", name, strings.Join(optionNames, ", "))
	}
	return err
}

// over returns o, filled in from base where it says nothing.
func (o options) over(base options) options {
	return options{
		name: cmp.Or(o.name, base.name), plural: cmp.Or(o.plural, base.plural),
		applyConfig: cmp.Or(o.applyConfig, base.applyConfig),
		skip:        cmp.Or(o.skip, base.skip), status: cmp.Or(o.status, base.status),
		lastApplied: cmp.Or(o.lastApplied, base.lastApplied),
	}
}

func parseToggle(name, text string) (toggle, error) {
	if text == name {
		return on, nil
	}
	value, err := parseMarker[bool](name, text)
	switch {
	case err != nil:
		return unsaid, fmt.Errorf("%q is neither true nor false; write %s=true or %[2]s=false", text, name)
	case value:
		return on, nil
	default:
		return off, nil
	}
}

func parseName(name, text string) (string, error) {
	value, err := parseMarker[string](name, text)
	if err != nil || !isExportedName(value) {
		return "", fmt.Errorf("%q gives no exported Go name; start it with a capital and use only letters and digits", text)
	}
	return value, nil
}

// parseMarker reads the arguments of a marker by controller-gen's grammar.
func parseMarker[T any](name, text string) (T, error) {
	var value T
	parsed, err := markers.Must(markers.MakeDefinition(name, markers.DescribesType, value)).Parse("+" + text)
	if err != nil {
		return value, err
	}
	return parsed.(T), nil
}
