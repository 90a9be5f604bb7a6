package dataset

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/dataset/commit"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/validation"
)

func TestResultsThatAreTooManyToTrackAreJudgedAllTheSame(t *testing.T) {
	// With this memory, a commit tracks 4,096 results.
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(32 << 20))
	const people = 4500
	d := newDataset(t)
	isTracking := func() bool {
		view, err := d.view(t.Context())
		must(t, err)
		defer view.Release()
		_, err = commit.Tracked(view.Records, 2*people)
		return !errors.Is(err, validation.ErrTooMany)
	}
	refused := func(err error) int {
		refusal, ok := errors.AsType[*ViolationError](err)
		require.True(t, ok, "got %v", err)
		return refusal.Report.Violations()
	}
	var data strings.Builder
	for i := range people {
		fmt.Fprintf(&data, `:p%d a :Person; :name "N"; :nick "too long" .`, i)
	}
	apply(t, d, personShapes)
	update(t, d, `INSERT DATA { :gone a :Person; :name "G"; :nick "too long" }`)
	_, err := tryUpdate(d, `INSERT DATA {`+data.String()+` :last a :Person }`)
	require.Equal(t, 1, refused(err))
	require.True(t, isTracking())

	update(t, d, `INSERT DATA {`+data.String()+`}`)
	require.False(t, isTracking())
	update(t, d, `DELETE WHERE { :gone ?p ?o }`)
	require.Equal(t, people, wantTracked(t, d))
	_, err = tryUpdate(d, `INSERT DATA { :cy a :Person }`)
	wantCode(t, err, fault.ShapeViolation)

	// An ontology is refused for its new violations, and not for those that have been accepted.
	const ages = personShapes + `:PersonShape sh:property :Age . :Age sh:path :age; sh:minCount 1 .`
	a := applying(t, ages)
	_, err = d.Apply(t.Context(), a)
	require.Equal(t, people, refused(err))
	a.AcceptExisting, a.Migration = true, prologue+`DELETE WHERE { ?s :name ?name }`
	_, err = d.Apply(t.Context(), a)
	require.Equal(t, people, refused(err))
	a.Migration = ""
	_, err = d.Apply(t.Context(), a)
	must(t, err)
	require.Nil(t, apply(t, d, ages+`:Other sh:targetClass :Other; sh:nodeKind sh:IRI .`).Report)
	_, err = d.Apply(t.Context(), applying(t, ages+`:One sh:targetNode :p4400; sh:path :name; sh:maxCount 0 .`))
	require.Equal(t, 1, refused(err))

	// With few results it is tracking again, and the one that was accepted meanwhile stays so.
	update(t, d, `DELETE { ?s ?p ?o } WHERE { ?s a :Person; ?p ?o FILTER (?s != :p7) }`)
	require.Nil(t, apply(t, d, ages).Report)
	require.True(t, isTracking())
	require.Equal(t, 2, wantTracked(t, d))
}
