package generator

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Kind describes a type that the arguments select.
type Kind struct {
	// Package is the import path of the type, and Name its Go name.
	Package, Name string
	// Skipped says why the type gets no client. If it is set, the rest are not.
	Skipped string
	// Client and Constructor are the generated declarations.
	Client, Constructor string
	// Methods are those of the client.
	Methods []string
	// Missing are the methods that the kind cannot support.
	Missing []Omission
}

// An Omission is a group of methods that are missing for one reason.
type Omission struct {
	Methods []string
	Reason  string
}

// List describes the kinds that cfg selects, followed by the types that are
// marked like kinds but skipped. Unlike [Generate], it lets names collide.
func List(ctx context.Context, cfg Config) ([]Kind, error) {
	s, err := findKinds(ctx, cfg)
	if err != nil {
		return nil, err
	}
	if err := s.err(); err != nil {
		return nil, err
	}
	var listed []Kind
	for _, k := range s.kinds {
		entry := Kind{Package: k.pkg().path, Name: k.decl.name(), Client: k.clientName(), Constructor: k.plural}
		for _, m := range k.methods() {
			entry.add(m)
		}
		listed = append(listed, entry)
	}
	for _, sk := range s.skipped {
		listed = append(listed, Kind{Package: sk.decl.file.pkg.path, Name: sk.decl.name(), Skipped: sk.reason})
	}
	return listed, nil
}

func (k *Kind) add(m method) {
	if m.missing == "" {
		k.Methods = append(k.Methods, m.name)
	} else if i := slices.IndexFunc(k.Missing, func(o Omission) bool { return o.Reason == m.missing }); i >= 0 {
		k.Missing[i].Methods = append(k.Missing[i].Methods, m.name)
	} else {
		k.Missing = append(k.Missing, Omission{Methods: []string{m.name}, Reason: m.missing})
	}
}

// String formats k as opsgen -list prints it.
func (k Kind) String() string {
	title := k.Package + "." + k.Name
	if k.Skipped != "" {
		return title + "\n  skipped: " + k.Skipped
	}
	lines := []string{title, fmt.Sprintf("  %s(c) %s", k.Constructor, k.Client), "  has " + strings.Join(k.Methods, ", ")}
	for _, o := range k.Missing {
		lines = append(lines, fmt.Sprintf("  lacks %s: %s", strings.Join(o.Methods, ", "), o.Reason))
	}
	return strings.Join(lines, "\n")
}
