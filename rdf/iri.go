package rdf

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/onticdb/ontic/rdf/internal/chars"
)

// IsAbsoluteIRI reports whether iri begins with a scheme.
func IsAbsoluteIRI(iri string) bool {
	return strings.HasPrefix(iri, "http:") || strings.HasPrefix(iri, "https:") || schemeLength(iri) > 0
}

// IsValidIRI reports whether iri is absolute and has only characters that Turtle's grammar admits.
// That is wider than RFC 3987, which published vocabularies do not always follow.
func IsValidIRI(iri string) bool {
	return fitsInIRI(iri) && IsAbsoluteIRI(iri) && utf8.ValidString(iri)
}

// ResolveIRI resolves a reference against a base as in RFC 3986 section 5.2, and normalises nothing
// else. An absolute reference comes back as written. It fails if neither is absolute.
func ResolveIRI(base, reference string) (iri string, ok bool) {
	if IsAbsoluteIRI(reference) {
		return reference, true
	}
	if !IsAbsoluteIRI(base) {
		return reference, false
	}
	return string(AppendResolvedIRI(make([]byte, 0, 128), base, reference)), true
}

// AppendResolvedIRI appends to dst a relative reference resolved against an absolute base.
func AppendResolvedIRI(dst []byte, base, reference string) []byte {
	scheme := base[:schemeLength(base)]
	authority, basePath, baseTail := splitReference(base[len(scheme):])
	ownAuthority, path, tail := splitReference(reference)
	if ownAuthority != "" {
		authority = ownAuthority
	}
	dst = append(append(dst, scheme...), authority...)
	start := len(dst)
	switch {
	case ownAuthority != "" || strings.HasPrefix(path, "/"):
	case path == "":
		dst = append(dst, basePath...)
		if !strings.HasPrefix(tail, "?") {
			query, _, _ := strings.Cut(baseTail, "#")
			dst = append(dst, query...)
		}
		return append(dst, tail...)
	case authority != "" && basePath == "":
		dst = append(dst, '/')
	default:
		dst = append(dst, basePath[:strings.LastIndexByte(basePath, '/')+1]...)
	}
	dst = append(dst, path...)
	return append(dst[:start+removeDotSegments(dst[start:])], tail...)
}

// schemeLength counts the colon too, and is 0 without a scheme.
func schemeLength(iri string) int {
	for i := range len(iri) {
		switch c := rune(iri[i]); {
		case chars.IsLetter(c):
		case i > 0 && c == ':':
			return i + 1
		case i == 0 || !chars.IsDigit(c) && c != '+' && c != '-' && c != '.':
			return 0
		}
	}
	return 0
}

// splitReference keeps each part's delimiters. The tail is the query and the fragment.
func splitReference(s string) (authority, path, tail string) {
	if i := strings.IndexAny(s, "?#"); i >= 0 {
		s, tail = s[:i], s[i:]
	}
	if !strings.HasPrefix(s, "//") {
		return "", s, tail
	}
	if i := strings.IndexByte(s[2:], '/'); i >= 0 {
		return s[:2+i], s[2+i:], tail
	}
	return s, "", tail
}

// removeDotSegments applies RFC 3986 section 5.2.4 in place and returns the new length.
func removeDotSegments(path []byte) int {
	out := path[:0]
	for in := path; len(in) > 0; {
		end := len(in)
		if i := bytes.IndexByte(in[1:], '/'); i >= 0 {
			end = i + 1
		}
		segment := in[:end]
		in = in[end:]
		switch string(segment) {
		case ".", "..":
			in = bytes.TrimPrefix(in, []byte("/"))
		case "/..":
			out = out[:max(bytes.LastIndexByte(out, '/'), 0)]
			fallthrough
		case "/.":
			if len(in) == 0 {
				out = append(out, '/')
			}
		default:
			out = append(out, segment...)
		}
	}
	return len(out)
}
