package database

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
)

// A transaction takes effect once because it ends by adding its outcome to the table of calls, whose primary
// key is the call's. Of several tries only one can commit, and the others answer with its outcome. A failure is
// recorded too, so that a try which is still on its way cannot succeed after the failure has been reported.
const createCalls = "CREATE TABLE IF NOT EXISTS " + contracts.CallsTable +
	" (call_key varchar(100) NOT NULL PRIMARY KEY, outcome text NOT NULL, recorded_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP)"

// maxResultBytes leaves room for the rest of an outcome in a TEXT of MySQL.
const maxResultBytes = 60 << 10

// ErrNotCommitted marks a try that certainly had no effect, and that may be repeated.
var ErrNotCommitted = errors.New("nothing was committed")

// errBeginAgain ends a transaction that the session can now run in a better way.
var errBeginAgain = errors.New("the transaction must begin again")

// An Outcome is the final word on a transaction.
type Outcome struct {
	// Result has the columns of each row that was returned by a statement which requires one.
	Result map[string]json.RawMessage `json:"result,omitempty"`
	// Failure is set if the transaction was refused, and Partial if some of it could not be rolled back.
	Failure string `json:"failure,omitempty"`
	Partial bool   `json:"partial,omitempty"`
}

// A writeSession is one connection that may write.
type writeSession interface {
	begin(ctx context.Context) error
	// run runs a statement, and returns the number of rows that it matched or returned, and the last of those returned.
	run(ctx context.Context, statement contracts.BoundStatement) (rows int64, last map[string]json.RawMessage, err error)
	// exec runs Ontic's own SQL, which is not confined as a contract's is.
	exec(ctx context.Context, text string) error
	// rollback reports whether some change has outlived it.
	rollback(ctx context.Context) (partial bool)
	classify(err error) fault.Code
	close() error
}

// A refusal is a failure that Ontic finds, where the database sees none.
type refusal string

func (r refusal) Error() string { return string(r) }

type writer struct {
	writeSession
	address Address
	key     string
}

func (a Address) openWriter(ctx context.Context, key string) (w writer, err error) {
	w.address, w.key = a, key
	switch a.System {
	case PostgreSQL:
		w.writeSession, err = openPostgresWriter(ctx, a)
	case MySQL:
		w.writeSession, err = openMySQLWriter(ctx, a)
	default:
		w.writeSession, err = openSQLiteWriter(ctx, a)
	}
	if err != nil {
		return w, fmt.Errorf("cannot write to %s: %w", a, err)
	}
	return w, nil
}

// Outcome returns that of the transaction with a key, or nil if none has ended.
func (a Address) Outcome(ctx context.Context, key string) (*Outcome, error) {
	w, err := a.openWriter(ctx, key)
	if err != nil {
		return nil, err
	}
	defer w.close()
	outcome, err := w.recorded(ctx)
	if err != nil && w.classify(err) == fault.NotFound {
		return nil, nil
	}
	return outcome, err
}

// Transact runs statements as one transaction, unless one with the same key has ended, and returns the
// outcome. After an error it may or may not have committed, unless the error wraps [ErrNotCommitted].
func (a Address) Transact(ctx context.Context, key string, statements []contracts.BoundStatement) (*Outcome, error) {
	w, err := a.openWriter(ctx, key)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotCommitted, err)
	}
	defer w.close()
	switch earlier, err := w.prepare(ctx); {
	case w.isRefusal(err):
		return &Outcome{Failure: a.System.explainCalls(err)}, nil
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrNotCommitted, err)
	case earlier != nil:
		return earlier, nil
	}
	outcome, err := w.perform(ctx, statements)
	for errors.Is(err, errBeginAgain) {
		w.rollback(ctx)
		outcome, err = w.perform(ctx, statements)
	}
	isCommitting := err == nil
	if isCommitting {
		if err = w.exec(ctx, "COMMIT"); err == nil {
			return outcome, nil
		}
	}
	switch partial := w.rollback(ctx); {
	case partial:
		return w.fail(ctx, &Outcome{Failure: messageOf(err) + "; a table without transactions has kept its change", Partial: true})
	case w.isRefusal(err):
		return w.fail(ctx, &Outcome{Failure: messageOf(err)})
	case isCommitting:
		return nil, err
	default:
		return nil, fmt.Errorf("%w: %w", ErrNotCommitted, err)
	}
}

// isRefusal reports whether an error is the database's answer, which another try would get too.
func (w writer) isRefusal(err error) bool {
	_, own := errors.AsType[refusal](err)
	return own || err != nil && w.classify(err) != fault.Unavailable
}

// prepare makes the table of calls if it is missing, and returns the outcome that it has for the key.
func (w writer) prepare(ctx context.Context) (*Outcome, error) {
	outcome, err := w.recorded(ctx)
	if err == nil || w.classify(err) != fault.NotFound {
		return outcome, err
	}
	failure := w.exec(ctx, w.address.System.createCalls())
	// Of two that make the table at once, PostgreSQL refuses one.
	if outcome, err = w.recorded(ctx); err != nil && failure != nil {
		return nil, failure
	}
	return outcome, err
}

func (s System) createCalls() string {
	if s == MySQL {
		return createCalls + " ENGINE = InnoDB CHARACTER SET utf8mb4"
	}
	return createCalls
}

func (s System) explainCalls(cause error) string {
	problem := fmt.Sprintf("the table %s, which keeps a write from being made twice, cannot be used: %s. ", contracts.CallsTable, messageOf(cause))
	if s == SQLite {
		return problem + "The server must be allowed to write to the file and its folder"
	}
	return problem + fmt.Sprintf("An administrator can run: %s; GRANT SELECT, INSERT, DELETE ON %s TO the source's user", s.createCalls(), contracts.CallsTable)
}

func (w writer) recorded(ctx context.Context) (*Outcome, error) {
	rows, row, err := w.run(ctx, contracts.BoundStatement{
		Text: []string{"SELECT outcome FROM " + contracts.CallsTable + " WHERE call_key = ", ""}, Values: []rdf.Term{rdf.String(w.key)},
	})
	if err != nil || rows == 0 {
		return nil, err
	}
	var text string
	outcome := new(Outcome)
	if json.Unmarshal(row["outcome"], &text) != nil || json.Unmarshal([]byte(text), outcome) != nil {
		return nil, fmt.Errorf("the row of %s for %s is damaged", contracts.CallsTable, w.key)
	}
	return outcome, nil
}

func (w writer) record(ctx context.Context, outcome *Outcome) error {
	text, err := json.Marshal(outcome)
	if err != nil {
		return err
	}
	if len(text) > maxResultBytes {
		return refusal(fmt.Sprintf("the statements return more than %d KiB", maxResultBytes>>10))
	}
	_, _, err = w.run(ctx, contracts.BoundStatement{
		Text:   []string{"INSERT INTO " + contracts.CallsTable + " (call_key, outcome) VALUES (", ", ", ")"},
		Values: []rdf.Term{rdf.String(w.key), rdf.String(string(text))},
	})
	return err
}

// perform does all but commit.
func (w writer) perform(ctx context.Context, statements []contracts.BoundStatement) (*Outcome, error) {
	if err := w.begin(ctx); err != nil {
		return nil, err
	}
	outcome := &Outcome{Result: map[string]json.RawMessage{}}
	for i, statement := range statements {
		rows, row, err := w.run(ctx, statement)
		switch {
		case err != nil:
			return nil, err
		case statement.Rows == nil:
		case rows != int64(*statement.Rows) && statement.Message != "":
			return nil, refusal(statement.Message)
		case rows != int64(*statement.Rows):
			return nil, refusal(fmt.Sprintf("statement %d matched %d rows, and must match %d", i+1, rows, *statement.Rows))
		case rows == 1:
			maps.Copy(outcome.Result, row)
		}
	}
	return outcome, w.record(ctx, outcome)
}

// fail records a failure, unless another try has recorded its outcome, and returns the one that stands.
func (w writer) fail(ctx context.Context, failure *Outcome) (*Outcome, error) {
	const mostBytes = 2000
	failure.Failure = strings.ToValidUTF8(failure.Failure[:min(len(failure.Failure), mostBytes)], "")
	cause := w.record(ctx, failure)
	if cause == nil {
		return failure, nil
	}
	if earlier, err := w.recorded(ctx); err != nil || earlier != nil {
		return earlier, err
	}
	if !w.isRefusal(cause) {
		return nil, cause
	}
	// No other try can commit either.
	return &Outcome{Failure: w.address.System.explainCalls(cause), Partial: failure.Partial}, nil
}

// jsonOf returns a cell as a member of a result, in the form that a mapping gives it.
func jsonOf(c cell) json.RawMessage {
	_, value := naturalValue(nil, c, xsd.String)
	kind := xsd.KindOf(value.Datatype)
	switch {
	case value.Null:
		return json.RawMessage("null")
	case (kind.IsNumeric() || kind == xsd.Boolean) && json.Valid([]byte(value.Text)):
		return json.RawMessage(value.Text)
	default:
		text, _ := json.Marshal(value.Text)
		return text
	}
}
