package writer

// Next returns a transaction on the state that one from [Begin] would leave. Neither can be committed.
func (tx *Tx) Next() *Tx {
	revision := tx.Records.Revise()
	revision.Set(tx.recordChanges...)
	state := workingState{view: tx.View, graph: tx.Data.Snapshot(), records: revision.Records, head: tx.Commit}
	return state.begin(tx.Context, "")
}
