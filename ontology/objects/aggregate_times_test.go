package objects_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/objects"
)

const tripShapes = `:Trip a rdfs:Class, sh:NodeShape ; sh:property [ sh:path :start ], [ sh:path :end ], [ sh:path :leg ; sh:class :Leg ],
		[ sh:path :name ; sh:datatype xsd:string ] .
	:Leg a rdfs:Class, sh:NodeShape ; sh:property [ sh:path :start ], [ sh:path :end ] .`

func TestPeriodsAndDifferencesAgreeWithPackageTime(t *testing.T) {
	empty := newView(t, tripShapes, "")
	rapid.Check(t, func(r *rapid.T) {
		draw := func() (moment time.Time, literal string) {
			moment = time.Unix(rapid.Int64Range(0, 3e9).Draw(r, "time"), 0).UTC()
			switch rapid.IntRange(0, 2).Draw(r, "form") {
			case 0:
				moment = moment.In(time.FixedZone("", 1800*rapid.IntRange(-24, 28).Draw(r, "zone")))
				return moment, moment.Format(`"` + time.RFC3339 + `"^^xsd:dateTime`)
			case 1:
				return moment, moment.Format(`"2006-01-02T15:04:05"^^xsd:dateTime`)
			default:
				return moment.Truncate(24 * time.Hour), moment.Format(`"2006-01-02"^^xsd:date`)
			}
		}
		start, from := draw()
		end, to := draw()
		v := objects.View{Schema: empty.Schema, Data: newView(t, "", "id:t a :Trip ; :start "+from+" ; :end "+to+" .").Data}
		there := start
		if strings.HasSuffix(from, "dateTime") {
			there = start.In(time.FixedZone("", -(3*3600 + 1800)))
		}
		for key, want := range map[string]string{
			"hour(start)": start.Format("2006-01-02T15:00"), "day(start)": start.Format(time.DateOnly), "month(start)": start.Format("2006-01"),
			"week(start)":    start.AddDate(0, 0, -(int(start.Weekday())+6)%7).Format(time.DateOnly),
			"quarter(start)": fmt.Sprintf("%d-Q%d", start.Year(), (start.Month()+2)/3), "year(start)": start.Format("2006"),
			"hour(start in -03:30)": there.Format("2006-01-02T15:00"),
		} {
			request := objects.AggregateRequest{Type: "Trip", GroupBy: objects.Names{key}, Aggregates: objects.Names{"avg(hours(end - start)) as h"}}
			group := decode[objects.Groups](t, must(v.Aggregate(t.Context(), request))(t)).Groups[0]
			require.Equal(r, want, strings.Trim(string(group.Key[key]), `"`), key)
			require.InDelta(r, end.Sub(start).Hours(), decode[float64](t, group.Values["h"]), 1e-6)
		}
	})
}

func TestTimesInAggregates(t *testing.T) {
	v := newView(t, tripShapes, `id:t a :Trip ; :leg id:a, id:b ; :start "2026-03-01"^^xsd:date, "2026-03-09"^^xsd:date . id:u a :Trip .
		id:a a :Leg ; :start "2026-03-01"^^xsd:date ; :end "2026-03-02"^^xsd:date .
		id:b a :Leg ; :start "2026-03-10"^^xsd:date ; :end "2026-03-13"^^xsd:date .`)
	aggregate := func(groupBy string, aggregates ...string) (json.RawMessage, error) {
		return v.Aggregate(t.Context(), objects.AggregateRequest{Type: "Trip", GroupBy: objects.Names{groupBy}, Aggregates: aggregates})
	}
	wantText(t, string(must(aggregate("month(start) as m", "count", "max(days(leg.end - leg.start)) as d", "sum(leg.end-leg.start) as s", "count(now - start) as n"))(t)),
		`{"groups":[{"key":{"m":"2026-03"},"values":{"count":1,"d":3.0,"s":345600.0,"n":2}},{"key":{"m":null},"values":{"count":1,"d":null,"s":0,"n":0}}]}`)
	for request, want := range map[[2]string]string{
		{"decade(start)", "count"}: "no period", {"day(name)", "count"}: "name holds no dates", {"day(start in Seoul)", "count"}: "offset such as",
		{"name", "avg(weeks(end - start))"}: "no unit", {"name", "avg(end - begin)"}: `no field "begin"`, {"name", "avg(end-date)"}: `no field "end-date"`,
		{"name", "avg(now - now)"}: "needs a field",
	} {
		_, err := aggregate(request[0], request[1])
		wantError(t, err, fault.InvalidArguments, want)
	}
}
