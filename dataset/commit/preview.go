package commit

import "github.com/onticdb/ontic/dataset/schema"

// Try takes a change through the steps on the state that an evaluation began on, apart from that one.
func (e *Evaluation) Try(change *Change) (*Evaluation, error) {
	return e.pipeline.Evaluate(e.Fork(), change)
}

// Preview takes a change through the steps on the state that an evaluation from [writer.Begin] would leave.
func (e *Evaluation) Preview(change *Change) (*Evaluation, error) {
	// The dataset's own cache must go on holding the ontology that is really installed.
	p := &Pipeline{Timeline: e.pipeline.Timeline, Options: e.pipeline.Options}
	p.Schemas.Remember(e.Schema)
	return p.Evaluate(e.Next(), change)
}

// EarlierSchema returns an ontology version that has been replaced.
func (e *Evaluation) EarlierSchema(number int) (*schema.Schema, error) {
	return e.pipeline.Schemas.Earlier(e.Records, number)
}
