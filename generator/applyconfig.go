package generator

import (
	"bytes"
	"go/ast"
	"os"
	"path"
	"path/filepath"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/markers"
)

// applyParents are where, in an API package or a folder above it, controller-gen
// and the usual code-generator scripts put their folder of apply configurations.
var applyParents = []string{".", "client", "client-go", "generated", "pkg", "pkg/client", "pkg/generated"}

const vendorAdvice = " (if you vendor, import the configurations' package and run go mod vendor)"

// findApplyConfig looks for k's apply configuration, in the stated package if there is one.
func (s *selection) findApplyConfig(k *kind, stated string) {
	p := k.pkg()
	switch groupVersion, builtin := strings.CutPrefix(p.path, apiModule+"/"); {
	case stated != "":
		k.applyPackage = stated
		if target := s.lookup(stated); target.failure != "" {
			s.problems.add(k.decl.position(), "cannot read %s, the applyConfig of %s: %s; check the import path"+vendorAdvice, stated, k.decl.name(), target.failure)
		} else if !hasApplyConfig(target.dir, k) {
			s.problems.add(k.decl.position(), "package %s has no %sApplyConfiguration with an IsApplyConfiguration method; "+
				"check the applyConfig option, or regenerate that package with tools for Kubernetes 1.34 or later", stated, k.decl.name())
		}
	case builtin && k.verbs.present:
		// client-go is generated from the same tags. Not looking keeps the
		// output the same before and after client-go is added to go.mod.
		k.applyPackage = "k8s.io/client-go/applyconfigurations/" + groupVersion
	default:
		k.applyPackage = s.nearbyApplyPackage(k)
	}

	switch {
	case k.applyPackage == "" && strings.HasSuffix(filepath.ToSlash(p.dir), "/vendor/"+p.path):
		k.noApply = "no apply configuration was found" + vendorAdvice
	case k.applyPackage == "":
		k.noApply = "no apply configuration was found"
	case !s.out.mayImport(k.applyPackage):
		k.noApply = "the apply configuration is in an internal package"
	case p.path == s.out.path:
		k.noApply = "the API package cannot import its apply configurations, which import it"
	}
}

// nearbyApplyPackage searches the module of k's package.
func (s *selection) nearbyApplyPackage(k *kind) string {
	p := k.pkg()
	if _, ok := s.applyFolders[p]; !ok {
		s.applyFolders[p] = applyFolders(p)
	}
	for _, folder := range s.applyFolders[p] {
		if hasApplyConfig(filepath.Join(p.dir, folder), k) {
			return path.Join(p.path, folder)
		}
	}
	return ""
}

// applyFolders returns the folders, relative to p, that may hold its apply configurations.
func applyFolders(p *pkg) []string {
	var roots []string
	p.eachMarker(applyPackageMarker, func(_ *file, _ *ast.Comment, text string) {
		value, _ := parseMarker(text, markers.DescribesPackage) // controller-gen reports a fault in it.
		if root, ok := value.(applyOutput); ok {
			roots = append(roots, string(root))
		}
	})
	for up := "."; p.module != "" && hasPathPrefix(path.Join(p.path, up), p.module); up = path.Join(up, "..") {
		for _, parent := range applyParents {
			roots = append(roots, path.Join(up, parent, "applyconfiguration"), path.Join(up, parent, "applyconfigurations"))
		}
	}

	var folders []string
	for _, root := range roots {
		// The generators name the folder after the last two elements of the API's path.
		folder := path.Join(root, path.Base(path.Dir(p.path)), path.Base(p.path))
		dir := filepath.Join(p.dir, folder)
		if _, err := os.Stat(dir); err == nil && moduleRoot(dir) == moduleRoot(p.dir) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// hasApplyConfig reports whether dir holds a configuration for k that a client
// can apply. Those from older generators lack the method that marks them as such.
func hasApplyConfig(dir string, k *kind) bool {
	name := k.decl.name()
	src, err := os.ReadFile(filepath.Join(dir, strings.ToLower(name)+".go"))
	return err == nil && bytes.Contains(src, []byte(name+"ApplyConfiguration) IsApplyConfiguration()"))
}
