package generator

import (
	"slices"
	"strings"

	"k8s.io/gengo/v2/codetags"
)

const (
	clientTag      = "genclient"
	subresourceTag = "k8s:isSubresource"
)

// addTags records the tags of Kubernetes' own code generators. They look like
// markers, but follow gengo's grammar and not controller-gen's.
func (m *marks) addTags(lines []string) {
	tags := codetags.Extract("", lines)
	m.client = readClientTags(tags)
	m.deepCopy = slices.Contains(tagValues(tags["k8s:deepcopy-gen:interfaces"]), "k8s.io/apimachinery/pkg/runtime.Object")
	m.subresource = len(tags[subresourceTag]) > 0
	if names := tagValues(tags["resourceName"]); m.resource == "" && len(names) > 0 {
		m.resource = names[0]
	}
}

// clientTags are the +genclient tags of a type.
type clientTags struct {
	present, noStatus, noVerbs bool
	scale                      bool     // a +genclient:method goes to the scale subresource
	only, skipped              []string // verbs
}

func readClientTags(tags map[string][]string) clientTags {
	has := func(name string) bool { return len(tags[name]) > 0 && !slices.Contains(tagValues(tags[name]), "false") }
	c := clientTags{
		present:  has(clientTag),
		noStatus: has(clientTag + ":noStatus"),
		noVerbs:  has(clientTag + ":noVerbs"),
		scale:    slices.Contains(tagValues(tags[clientTag+":method"]), "subresource=scale"),
		only:     tagValues(tags[clientTag+":onlyVerbs"]),
		skipped:  tagValues(tags[clientTag+":skipVerbs"]),
	}
	if has(clientTag + ":readonly") {
		c.only = append(c.only, "get", "list", "watch")
	}
	return c
}

func (c clientTags) allows(verb string) bool {
	return !c.noVerbs && !slices.Contains(c.skipped, verb) && (c.only == nil || slices.Contains(c.only, verb))
}

// tagValues returns the comma-separated values of the lines of one tag.
func tagValues(lines []string) []string {
	var values []string
	for _, line := range lines {
		if tag, err := codetags.Parse(line, codetags.RawValues(true)); err == nil && tag.Value != "" {
			values = append(values, strings.FieldsFunc(tag.Value, func(r rune) bool { return r == ',' || r == ' ' })...)
		}
	}
	return values
}
