package contracts

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/onticdb/ontic/internal/spelling"
	"github.com/onticdb/ontic/ontology"
	"github.com/onticdb/ontic/rdf"
)

const (
	maxStatements = 32
	// CallsTable is the table in a source that records each write-back under its key.
	CallsTable = "ontic_calls"
)

// A Statement is one step of a transaction on a source.
type Statement struct {
	// Run is SQL, in which $NAME stands for a variable.
	Run string `yaml:"run"`
	// Rows, if set, is how many rows it must match or return. Message says what any other number means.
	Rows    *int   `yaml:"rows"`
	Message string `yaml:"message"`

	// text is Run, cut at the variables whose slots these are.
	text  []string
	slots []int
	list  *variable // if set, the statement runs for each of its members
}

// A BoundStatement is a statement with the values of one request.
type BoundStatement struct {
	// Text has one more part than there are Values: a parameter goes between each two.
	Text []string
	// Values are literals, and the zero Term for NULL.
	Values  []rdf.Term
	Rows    *int
	Message string
}

// A contract does not know its source's dialect, so these admit only what all of them read alike.
var (
	sqlVerb = regexp.MustCompile(`(?i)^(INSERT|UPDATE|DELETE|MERGE|REPLACE|SELECT|WITH)\b`)
	// sqlToken matches what is quoted, a name, a variable, or a mark that needs a second look.
	sqlToken = regexp.MustCompile("'[^']*'|\"[^\"]*\"|`[^`]*`|[\\pL_][\\pL\\pN_$]*|\\$\\w*|--|/\\*|['\"`?]")
	// sqlSetTest matches the end of a text after which a list would be meant as a whole.
	sqlSetTest = regexp.MustCompile(`(?i)(\bIN\s*\(?|\bNOT\s+IN\s*\([^()]*|\b(ANY|ALL)\s*\(|<>|!=)\s*$`)
	// sqlOutOfBounds is matched within quotes too, so it does not depend on where a dialect ends them.
	sqlOutOfBounds = regexp.MustCompile(`(?i)\b(` + CallsTable + `|OUTFILE|DUMPFILE|LOAD_FILE)\b`)
)

// writeBack checks the keys of a call, and names the operations of one that goes to a source.
func (c *compiler) writeBack(call *Call) error {
	switch {
	case call.Source == "" && len(call.SQL)+len(call.Undo) > 0:
		return errors.New("sql and undo need a source to run on")
	case call.Source == "":
		return nil
	case call.Service != "":
		return errors.New("a call goes to a service or to a source, not to both")
	case call.Compensate != "":
		return errors.New("compensate names an operation of a service; for a source, give the statements as undo")
	case len(call.SQL) == 0 || max(len(call.SQL), len(call.Undo)) > maxStatements:
		return fmt.Errorf("a call to a source needs sql, and sql and undo may each have up to %d statements", maxStatements)
	}
	call.Operation = cmp.Or(call.Operation, c.Name)
	if len(call.Undo) > 0 {
		call.Compensate = "undo"
	}
	return c.checkMapped(call.Source)
}

func (c *compiler) checkMapped(source string) error {
	if slices.ContainsFunc(c.pkg.Mappings(), func(file ontology.MappingFile) bool { return file.Source == source }) {
		return nil
	}
	return fmt.Errorf("the package has no source %q: its mapping would be %s/%[1]s.ttl", source, ontology.SourcesFolder)
}

func (c *compiler) freshSources() error {
	for _, source := range slices.Sorted(maps.Keys(c.Fresh)) {
		if err := c.checkMapped(source); err != nil {
			return fmt.Errorf("fresh: %w", err)
		}
		if c.Fresh[source] <= 0 {
			return fmt.Errorf("fresh: give %s the longest lag that is acceptable, such as 5m", source)
		}
	}
	return nil
}

func (c *compiler) statements() error {
	for i, call := range c.Calls {
		for j := range call.SQL {
			if err := c.statement(&call.SQL[j], i > 0); err != nil {
				return fmt.Errorf("calls[%d].sql[%d]: %w", i, j, err)
			}
		}
		for j := range call.Undo {
			if err := c.statement(&call.Undo[j], true); err != nil {
				return fmt.Errorf("calls[%d].undo[%d]: %w", i, j, err)
			}
		}
	}
	return nil
}

func (c *compiler) statement(s *Statement, hasResult bool) error {
	text := strings.TrimSuffix(strings.TrimSpace(s.Run), ";")
	switch word := sqlOutOfBounds.FindString(text); {
	case !sqlVerb.MatchString(text):
		return errors.New("run: begin with INSERT, UPDATE, DELETE, MERGE, REPLACE, SELECT or WITH; Ontic begins and ends the transaction")
	case strings.ContainsAny(text, ";\x00"):
		return errors.New("run: give each statement an entry of its own; a text with a semicolon can come from a variable")
	case word != "":
		return fmt.Errorf("run: a contract may not use %s", word)
	case s.Rows != nil && *s.Rows < 0:
		return errors.New("rows cannot be negative")
	case s.Rows == nil && s.Message != "":
		return errors.New("message explains a wrong number of rows, so it needs rows")
	}
	from := 0
	for _, at := range sqlToken.FindAllStringIndex(text, -1) {
		switch token := text[at[0]:at[1]]; {
		case token == "--" || token == "/*":
			return errors.New("run: databases disagree on where a comment ends, so write it as one of YAML's")
		case token == "'" || token == `"` || token == "`":
			return fmt.Errorf("run: a %s is not closed", token)
		case token == "?":
			return errors.New("run: write a parameter as $NAME, not as ?")
		case token[0] == '\'' && strings.HasPrefix(token, "'$") && slices.Contains(c.names, token[2:len(token)-1]):
			return fmt.Errorf("run: %s would be that very text; leave the quotes out to bind the variable", token)
		case token[0] == '$':
			slot, err := c.parameter(token[1:], hasResult)
			if m := c.param(token[1:]); m != nil && m.list != nil {
				err = s.repeatFor(m, text[:at[0]])
			}
			if err != nil {
				return fmt.Errorf("run: %w", err)
			}
			s.text, s.slots, from = append(s.text, text[from:at[0]]), append(s.slots, slot), at[1]
		}
	}
	s.text = append(s.text, text[from:])
	return nil
}

// repeatFor takes a list that the statement names after some text.
func (s *Statement) repeatFor(m *variable, before string) error {
	switch {
	case !m.alwaysBound:
		return fmt.Errorf("the list $%s must be required or have a default, and must not allow null", m.name)
	case s.list != nil && s.list != m:
		return fmt.Errorf("a statement may name one list, and this has $%s and $%s", s.list.name, m.name)
	case sqlSetTest.MatchString(before):
		return fmt.Errorf("the statement runs once for each member of $%s, so compare with it by =", m.name)
	}
	s.list, m.list.used, m.list.matched = m, true, true
	return nil
}

func errNoVariable(name string, known []string) error {
	if nearest := spelling.Nearest(name, known); nearest != "" {
		return fmt.Errorf("there is no variable $%s; did you mean $%s?", name, nearest)
	}
	return fmt.Errorf("there is no variable $%s; there are $%s, and the context can select the target's properties", name, strings.Join(known, ", $"))
}

// parameter returns the slot of a variable that a statement may use.
func (c *compiler) parameter(name string, hasResult bool) (slot int, _ error) {
	if slot = slices.Index(c.names, name); slot < 0 {
		return 0, errNoVariable(name, c.names)
	}
	inSlot := func(m variable) bool { return m.slot == slot }
	if !hasResult && slices.ContainsFunc(c.results, inSlot) {
		return 0, fmt.Errorf("$%s has no value until a call has succeeded", name)
	}
	members := slices.Concat(c.params, c.results)
	if i := slices.IndexFunc(members, inSlot); i >= 0 && members[i].list == nil && !isScalarOrNull(members[i].schema) {
		return 0, fmt.Errorf("$%s cannot be a parameter unless its schema gives it the type string, integer, number or boolean", name)
	}
	return slot, nil
}

func isScalarOrNull(s *jsonschema.Schema) bool {
	return isScalar(s) || s.Types != nil && !slices.ContainsFunc(s.Types.ToStrings(), func(name string) bool { return name == "object" || name == "array" })
}

// BindStatements gives statements the values of a request, whose calls have had some result so far. An object
// is bound as its ID.
func (c *Contract) BindStatements(statements []Statement, b Bindings, result json.RawMessage) (bound []BoundStatement) {
	b = slices.Clone(b)
	values, _ := decodeValues(result) // It need not fit the output schema: that may be why a call is undone.
	for _, m := range c.results {
		b[m.slot] = literal(values[m.name], m.schema)
	}
	for _, s := range statements {
		if s.list == nil {
			bound = append(bound, c.bindStatement(s, b))
			continue
		}
		for i, member := range c.members(b, s.list) {
			b[s.list.slot] = member
			next := c.bindStatement(s, b)
			if s.Message != "" {
				next.Message += " (" + s.list.place(i) + ")"
			}
			bound = append(bound, next)
		}
	}
	return bound
}

func (c *Contract) bindStatement(s Statement, b Bindings) BoundStatement {
	bound := BoundStatement{Text: s.text, Rows: s.Rows, Message: s.Message}
	for _, slot := range s.slots {
		value := b[slot]
		if value.IsResource() {
			value = rdf.String(c.schema.ID(value))
		}
		bound.Values = append(bound.Values, value)
	}
	return bound
}
