package catalog

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/cluster"
	"github.com/onticdb/ontic/wire"
)

func TestAStoredRecordKeepsItsChoiceAboutNamedGraphs(t *testing.T) {
	t.Parallel()
	var dataset cluster.Dataset
	require.NoError(t, json.Unmarshal([]byte(`{"options": {"unionDefaultGraph": false}}`), &dataset))
	if kept := replacing(dataset.Options, dataset.Options); kept != (wire.DatasetOptions{}) {
		t.Errorf("got %+v", kept)
	}
}
