package update

import (
	"context"
	"slices"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/memory/spill"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sparql/algebra"
	"github.com/onticdb/ontic/sparql/expr"
	"github.com/onticdb/ontic/sparql/internal/exec"
	"github.com/onticdb/ontic/sparql/internal/plan"
)

// insertedQuadBytes is about what a transaction keeps in memory for each quad that it inserts.
const insertedQuadBytes = 256

// A modification is one DELETE/INSERT in progress.
type modification struct {
	*Writer
	env *expr.Env
	// inserted has the latest quads to insert, and spilled, unless nil, those that memory had no room for.
	inserted *exec.QuadSet
	spilled  *spill.Table[graph.ID]
	// writable is the last graph found not to be protected.
	writable graph.ID
}

// InternConstants gives IDs to the terms of an operation's templates, if the transaction's reads are tracked.
// A term that is looked up in vain counts as a read of every quad that has it, so a slow update would
// otherwise conflict with each write that uses the same new predicate.
func (w *Writer) InternConstants(operation *algebra.Modify) {
	if w.Txn.Snapshot().ReadSet() == nil {
		return
	}
	for _, q := range slices.Concat(operation.Delete, operation.Insert) {
		for _, node := range [...]algebra.Node{q.S, q.P, q.O, q.G} {
			if node.IsTerm() && !node.Term.IsBlank() {
				w.Txn.Intern(node.Term)
			}
		}
	}
}

// Modify applies DELETE/INSERT, given the plan of its WHERE on the transaction's current snapshot.
// It fills in what options say about the solutions.
func (w *Writer) Modify(ctx context.Context, operation *algebra.Modify, where *plan.Plan, options exec.Options) error {
	m := &modification{Writer: w, env: where.Env, inserted: exec.NewQuadSet(where.Env)}
	deletes, inserts := m.template(operation.Delete), m.template(operation.Insert)
	options.Outputs, options.IgnoresRepeats = deletes.Vars().Union(inserts.Vars()), !inserts.HasBlanks()
	program, err := exec.New(where, options)
	if err != nil {
		return err
	}
	defer program.Close()
	apply := func(solutions *exec.Batch) error {
		if err := deletes.Instantiate(ctx, solutions, m.delete); err != nil {
			return err
		}
		return inserts.Instantiate(ctx, solutions, m.holdInsert)
	}
	if deletesFromUnion(operation, where) {
		p := m.newPlacement(operation, where, deletes, inserts)
		apply = func(solutions *exec.Batch) error { return p.apply(ctx, solutions) }
	}
	// The snapshot does not change, so deleting can go on while it is read. Inserting comes last.
	if err := program.Run(ctx, nil, apply); err != nil {
		return err
	}
	return m.insertHeld(ctx)
}

func (m *modification) insertHeld(ctx context.Context) (err error) {
	insert := func(quad graph.Quad) error {
		m.Txn.Insert(graph.Quad{S: m.stored(quad.S), P: m.stored(quad.P), O: m.stored(quad.O), G: m.stored(quad.G)})
		return m.wrote(ctx)
	}
	if m.spilled != nil {
		err = m.spilled.Finish()
		for i := 0; err == nil && i < m.spilled.Len(); i++ {
			row := m.spilled.Row(i)
			err = insert(graph.Quad{S: row[0], P: row[1], O: row[2], G: row[3]})
		}
	}
	for i := 0; err == nil && i < m.inserted.Len(); i++ {
		err = insert(m.inserted.At(i))
	}
	return err
}

// spillIfLarge moves the held quads to a file, which ends with the environment.
func (m *modification) spillIfLarge() error {
	const heldQuadBytes = 128 // with room for the set to double
	if held := m.inserted.Len() * heldQuadBytes; held <= m.env.Share() {
		return nil
	}
	if m.spilled == nil {
		file, err := m.env.CreateFile()
		if err != nil {
			return err
		}
		m.spilled = spill.NewTable[graph.ID](file, 4)
	}
	for i := range m.inserted.Len() {
		quad := m.inserted.At(i)
		if err := m.spilled.Append([]graph.ID{quad.S, quad.P, quad.O, quad.G}); err != nil {
			return err
		}
	}
	m.inserted.Free()
	return nil
}

func (m *modification) template(quads []algebra.QuadPattern) *exec.Template {
	template := exec.NewTemplate(m.env, len(quads))
	for i := range quads {
		template.Add(&quads[i].TriplePattern, quads[i].G)
	}
	return template
}

func (m *modification) checkGraph(id graph.ID) error {
	if id == m.writable || id == graph.DefaultGraph {
		return nil
	}
	m.writable = id
	return m.checkWritable(m.env.Term(id))
}

func (m *modification) delete(quad graph.Quad) error {
	if err := m.checkGraph(quad.G); err != nil {
		return err
	}
	m.Txn.Delete(quad)
	return nil
}

func (m *modification) holdInsert(quad graph.Quad) error {
	if err := m.checkGraph(quad.G); err != nil {
		return err
	}
	if added, err := m.inserted.Add(quad); !added {
		return err
	}
	for _, id := range [...]graph.ID{quad.S, quad.P, quad.O, quad.G} {
		if _, computed := id.Local(); computed && !isWellFormed(m.env.Term(id)) {
			return fault.New(fault.InvalidArguments, "%s is not an RDF term, and cannot be inserted", rdf.Excerpt(m.env.Term(id).String()))
		}
	}
	if m.BoundedTxn {
		return m.spillIfLarge()
	}
	return m.env.Reserve(insertedQuadBytes)
}

// isWellFormed reports whether a term would be read back from an export. A remote endpoint may send
// one that would not.
func isWellFormed(term rdf.Term) bool {
	switch term.Kind() {
	case rdf.KindIRI:
		return rdf.IsValidIRI(term.Value())
	case rdf.KindTyped:
		datatype := term.Datatype()
		return isWellFormed(datatype) && datatype != vocab.RDFLangString && datatype != vocab.RDFDirLangString
	case rdf.KindTriple:
		s, p, o := term.Triple()
		return isWellFormed(s) && isWellFormed(p) && isWellFormed(o)
	default:
		return true
	}
}

// stored returns the transaction's ID for a term that the query may have computed.
func (m *modification) stored(id graph.ID) graph.ID {
	if _, computed := id.Local(); computed {
		return m.Txn.Intern(m.env.Term(id))
	}
	return id
}
