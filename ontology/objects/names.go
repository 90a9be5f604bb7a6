package objects

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
)

func splitIRI(iri rdf.Term) (namespace, local string) {
	text := iri.Value()
	cut := strings.LastIndexAny(text, "#/:") + 1
	return text[:cut], text[cut:]
}

// isPlainName reports whether a name can stand in a path, a list and a URL as it is.
func isPlainName(name string) bool {
	return name != "" && name[0] != '-' &&
		!strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' })
}

// shortNames names each IRI by its local name if no other has that, and otherwise in full.
func (s *Schema) shortNames(iris []rdf.Term, reserved ...string) map[rdf.Term]string {
	uses := map[string]int{}
	for _, iri := range iris {
		_, local := splitIRI(iri)
		uses[local]++
	}
	names := make(map[rdf.Term]string, len(iris))
	for _, iri := range iris {
		if _, local := splitIRI(iri); uses[local] == 1 && isPlainName(local) && !slices.Contains(reserved, local) {
			names[iri] = local
		} else {
			names[iri] = string(s.appendIRI(nil, iri.Value()))
		}
	}
	return names
}

// nameFields gives an edge one name in all types, so that a subtype's objects answer to the names of
// its ancestors.
func (d *derivation) nameFields() {
	predicates := map[rdf.Term]bool{}
	for e := range d.anyType.declared {
		predicates[e.predicate] = true
	}
	forward := d.shortNames(slices.Collect(maps.Keys(predicates)), idField, "and", "or", "not")
	uses := map[string]int{idField: 1, "and": 1, "or": 1, "not": 1}
	for e, f := range d.anyType.declared {
		name := forward[e.predicate]
		if e.inverse {
			name = cmp.Or(f.name, inverseName(name))
		}
		d.fieldNames[e] = name
		uses[name]++
	}
	for e, name := range d.fieldNames {
		if e.inverse && uses[name] > 1 {
			d.fieldNames[e] = "^" + forward[e.predicate]
		}
	}
}

// inverseName turns a noun such as customer into customerOf, and puts ^ before any other name.
func inverseName(name string) string {
	verb := strings.HasPrefix(name, "has") || strings.HasPrefix(name, "is") || strings.HasSuffix(name, "Of") || strings.HasSuffix(name, "By")
	if verb || !isPlainName(name) {
		return "^" + name
	}
	return name + "Of"
}

const (
	maxSuggestions = 8
	// maxListed is the number of names up to which an error that has no near match lists them all.
	maxListed      = 20
	maxQuotedBytes = 120
)

// A candidate is a name that may have been meant. A link is also guessed by its target's name.
type candidate struct {
	name, alias string
	t           *Type  // nil for a word of the language, such as an operator
	field       *Field // of t, or nil if the candidate is t
}

// An unknownName is the cause of the error that suggests candidates.
type unknownName struct {
	problem, name string
	candidates    []candidate
}

func (u *unknownName) Error() string { return u.problem }

// suggest returns the error for an unknown name, with the near matches in its message and details.
func suggest(problem, name string, candidates []candidate) error {
	matches, lead := nearMatches(name, candidates), "; did you mean "
	if len(matches) == 0 && len(candidates) <= maxListed {
		for _, c := range candidates {
			matches, lead = append(matches, c.name), "; choose from "
		}
	}
	advice := "; describe_ontology lists the names"
	if len(matches) > 0 {
		advice = lead + strings.Join(matches, ", ")
	}
	if strings.HasPrefix(advice, "; did") {
		advice += "?"
	}
	failure := fault.New(fault.InvalidArguments, "%w%s", &unknownName{problem, name, candidates}, advice)
	failure.Details, _ = json.Marshal(map[string][]string{"near_matches": append([]string{}, matches...)}) // strings always encode
	return failure
}

func nearMatches(name string, candidates []candidate) (matches []string) {
	distances := map[string]int{}
	wanted := fold(cut(name, maxQuotedBytes))
	for _, c := range candidates {
		distance, near := nearness(wanted, fold(c.name))
		if !near {
			distance, near = nearness(wanted, fold(c.alias))
		}
		if near {
			matches, distances[c.name] = append(matches, c.name), distance
		}
	}
	slices.SortStableFunc(matches, func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
	return matches[:min(len(matches), maxSuggestions)]
}

func nearness(wanted, name string) (distance int, near bool) {
	const minPart = 3
	if wanted == "" || name == "" {
		return 0, false
	}
	distance = levenshtein.ComputeDistance(wanted, name)
	within := min(len(wanted), len(name)) >= minPart && (strings.Contains(name, wanted) || strings.Contains(wanted, name))
	return distance, within || distance <= max(1, (len(wanted)+1)/3)
}

// fold drops what people get wrong first: the namespace, the case and the separators.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name[strings.LastIndexAny(name, "#/:")+1:])
}

func quote(text string) string { return strconv.Quote(abbreviate(text, maxQuotedBytes)) }

// abbreviate is cut, with an ellipsis if anything was left out.
func abbreviate(text string, size int) string {
	if len(text) > size {
		return cut(text, size) + "…"
	}
	return text
}

// cut returns the whole characters of text that fit in size bytes.
func cut(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}
