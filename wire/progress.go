package wire

import (
	"net/textproto"
	"net/url"
	"strconv"
)

// ProgressHeader asks a load for interim answers, with status 102. In those it holds a [LoadProgress].
const ProgressHeader = "Ontic-Progress"

// LoadProgress says how far a load has come since its documents were read.
type LoadProgress struct {
	Phase string
	// Done and Total count quads. Total is 0 for a phase that cannot tell.
	Done, Total int64
}

// Encode returns the value of the header, which has the form of a query string.
func (p LoadProgress) Encode() string {
	return url.Values{"phase": {p.Phase}, "done": {strconv.FormatInt(p.Done, 10)}, "total": {strconv.FormatInt(p.Total, 10)}}.Encode()
}

// OnProgress returns an [httptrace.ClientTrace.Got1xxResponse] that passes on what interim answers say.
func OnProgress(report func(LoadProgress)) func(int, textproto.MIMEHeader) error {
	return func(_ int, header textproto.MIMEHeader) error {
		if text := header.Get(ProgressHeader); text != "" {
			report(parseProgress(text))
		}
		return nil
	}
}

// parseProgress is the inverse of [LoadProgress.Encode]. What it cannot read stays zero.
func parseProgress(header string) LoadProgress {
	values, _ := url.ParseQuery(header)
	done, _ := strconv.ParseInt(values.Get("done"), 10, 64)
	total, _ := strconv.ParseInt(values.Get("total"), 10, 64)
	return LoadProgress{values.Get("phase"), done, total}
}
