package generator

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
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

// A toggle is a boolean that may be unset.
type toggle int8

const (
	unset toggle = iota
	on
	off
)

func toggleOf[B ~bool](value B) toggle {
	if value {
		return on
	}
	return off
}

// An option is the parsed value of one of opsgen's own markers.
type option interface{ setIn(*options) error }

type (
	skipOption        bool
	statusOption      bool
	lastAppliedOption bool
	nameOption        string
	pluralOption      string
	applyConfigOption string
)

var optionTypes = map[string]option{
	"skip":        skipOption(false),
	"status":      statusOption(false),
	"lastApplied": lastAppliedOption(false),
	"name":        nameOption(""),
	"plural":      pluralOption(""),
	"applyConfig": applyConfigOption(""),
}

var optionNames = slices.Sorted(maps.Keys(optionTypes))

func (v skipOption) setIn(o *options) error {
	o.skip = toggleOf(v)
	return nil
}

func (v statusOption) setIn(o *options) error {
	o.status = toggleOf(v)
	return nil
}

func (v lastAppliedOption) setIn(o *options) error {
	o.lastApplied = toggleOf(v)
	return nil
}

func (v nameOption) setIn(o *options) error { return setGoName(&o.name, string(v)) }

func (v pluralOption) setIn(o *options) error { return setGoName(&o.plural, string(v)) }

func (v applyConfigOption) setIn(o *options) error {
	if v == "" {
		return errors.New("the value is empty; give an import path")
	}
	o.applyConfig = string(v)
	return nil
}

func setGoName(field *string, name string) error {
	if !isExportedName(name) {
		return fmt.Errorf("%q is no exported Go name; start it with a capital and use only letters and digits", name)
	}
	*field = name
	return nil
}

// set applies one setting, such as "skip" or "plural=Mice".
func (o *options) set(setting string) error {
	// The registry alone would take "skip:typo=true" for skip.
	name := markerName(setting)
	if optionTypes[name] == nil {
		if guess := nearest(name, optionNames); guess != "" {
			return fmt.Errorf("unknown option %q; did you mean %s?", name, guess)
		}
		return fmt.Errorf("unknown option %q; use one of %s", name, strings.Join(optionNames, ", "))
	}
	value, err := parseMarker(optionPrefix+setting, markers.DescribesType)
	if err == nil {
		err = value.(option).setIn(o)
	}
	if err != nil {
		return fmt.Errorf("option %s: %w", name, err)
	}
	return nil
}

// over returns o, with its unset options taken from base.
func (o options) over(base options) options {
	return options{
		name:        cmp.Or(o.name, base.name),
		plural:      cmp.Or(o.plural, base.plural),
		applyConfig: cmp.Or(o.applyConfig, base.applyConfig),
		skip:        cmp.Or(o.skip, base.skip),
		status:      cmp.Or(o.status, base.status),
		lastApplied: cmp.Or(o.lastApplied, base.lastApplied),
	}
}
