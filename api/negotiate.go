package api

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// An offer is one form in which a route can answer.
type offer struct {
	format      string
	mediaType   string
	aliases     []string // other names that clients ask for; a wildcard never matches these
	contentType []string // the header's value, shared by all replies
}

func newOffer(format, mediaType string, aliases ...string) offer {
	contentType := mediaType
	if strings.HasPrefix(mediaType, "text/") {
		contentType += "; charset=utf-8"
	}
	return offer{format, mediaType, aliases, []string{contentType}}
}

// How closely a media range names an offer.
const (
	noMatch = iota
	anyType
	anySubtype
	byAlias
	byName
)

func (o *offer) match(mediaRange string) int {
	switch {
	case strings.EqualFold(mediaRange, o.mediaType):
		return byName
	case mediaRange == "*/*" || mediaRange == "*": // Java's default header has a bare star
		return anyType
	case strings.HasSuffix(mediaRange, "/*"):
		if n := len(mediaRange) - 1; n < len(o.mediaType) && strings.EqualFold(mediaRange[:n], o.mediaType[:n]) {
			return anySubtype
		}
	case slices.ContainsFunc(o.aliases, func(alias string) bool { return strings.EqualFold(alias, mediaRange) }):
		return byAlias
	}
	return noMatch
}

// A preference is what an Accept header says about one offer.
type preference struct {
	quality   float64
	closeness int
	position  int
}

func (p preference) beats(other preference) bool {
	if p.quality != other.quality {
		return p.quality > other.quality
	}
	if p.closeness != other.closeness {
		return p.closeness > other.closeness
	}
	return p.position < other.position
}

// preference applies the closest range that matches (RFC 9110, 12.5.1).
func (o *offer) preference(accept string) preference {
	var found preference
	position := 0
	for element := range strings.SplitSeq(accept, ",") {
		mediaRange, parameters, _ := strings.Cut(element, ";")
		if closeness := o.match(strings.TrimSpace(mediaRange)); closeness > found.closeness {
			found = preference{quality(parameters), closeness, position}
		}
		position++
	}
	return found
}

func quality(parameters string) float64 {
	for parameter := range strings.SplitSeq(parameters, ";") {
		name, value, _ := strings.Cut(parameter, "=")
		if strings.EqualFold(strings.TrimSpace(name), "q") {
			if q, err := strconv.ParseFloat(strings.TrimSpace(value), 64); err == nil && q >= 0 {
				return min(q, 1)
			}
		}
	}
	return 1
}

// negotiate picks the offer that the request likes best. Earlier offers win ties.
//
// The libraries for this fail real clients: munnerz/goautoneg disregards q=0 and compares with case,
// and elnormous/contenttype refuses Java's default header and any range with a charset.
func negotiate(header http.Header, offers []offer) (*offer, error) {
	accept := strings.Join(header["Accept"], ",")
	if accept == "" {
		return &offers[0], nil
	}
	var chosen *offer
	var best preference
	for i := range offers {
		if accept == offers[i].mediaType {
			return &offers[i], nil
		}
		if p := offers[i].preference(accept); p.quality > 0 && p.beats(best) {
			chosen, best = &offers[i], p
		}
	}
	if chosen == nil {
		return nil, badRequest(http.StatusNotAcceptable, "this answer is available as %s, none of which the Accept header allows", mediaTypes(offers))
	}
	return chosen, nil
}

func mediaTypes(offers []offer) string {
	names := make([]string, len(offers))
	for i, o := range offers {
		names[i] = o.mediaType
	}
	return strings.Join(names, ", ")
}

func acceptsGzip(header http.Header) bool {
	for element := range strings.SplitSeq(strings.Join(header["Accept-Encoding"], ","), ",") {
		coding, parameters, _ := strings.Cut(element, ";")
		if strings.EqualFold(strings.TrimSpace(coding), "gzip") {
			return quality(parameters) > 0
		}
	}
	return false
}
