package draft

import (
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sources/database"
)

const (
	nameTokens = `"(?:[^"]|"")*"|` + "`(?:[^`]|``)*`" + `|[\pL_][\pL\pN_$]*`
	// PostgreSQL adds these casts to what was written, so they are tokens of their own, to be passed over.
	otherTokens = `|::(?:text|character varying|numeric|double precision|integer|bigint|smallint)\b(?:\[\])?|\d+(?:\.\d+)?|[<>!]=|<>|\S`
)

var (
	postgresToken = regexp.MustCompile(`'(?:[^']|'')*'|` + nameTokens + otherTokens)
	sqliteToken   = regexp.MustCompile(`--.*|(?s:/\*.*?\*/)|\[[^\]]*\]|` + postgresToken.String())
	mysqlToken    = regexp.MustCompile(`(?:_[a-z0-9]+)?'(?:[^'\\]|''|\\.)*'|` + nameTokens + otherTokens)
	// mysqlEscaped finds a string in a clause that MySQL has escaped a second time.
	mysqlEscaped   = regexp.MustCompile(`\b_[a-z0-9]+\\'`)
	mysqlUnescaper = strings.NewReplacer(`\\`, `\`, `\'`, `'`, `''`, `'`, `\n`, "\n", `\r`, "\r")
	roundingCast   = regexp.MustCompile(`\)::(?:integer|bigint|smallint)`)
	numeral        = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
)

// checksIn returns the CHECK constraints in a CREATE TABLE statement of SQLite.
func checksIn(statement string) (checks []string) {
	start, depth := -1, 0
	for _, at := range sqliteToken.FindAllStringIndex(statement, -1) {
		switch token := statement[at[0]:at[1]]; {
		case strings.EqualFold(token, "CHECK"):
			start, depth = at[1], 0
		case token == "(":
			depth++
		case token == ")":
			if depth--; depth == 0 && start >= 0 {
				checks, start = append(checks, strings.TrimSpace(statement[start:at[1]])), -1
			}
		}
	}
	return checks
}

// A checkParser reads a conjunction of conditions, each on one column and constants. It needs no parentheses,
// since it gives up at any OR, NOT or arithmetic.
type checkParser struct {
	system database.System
	tokens []string
	find   func(name string) *column
	// changes wait until the whole expression is understood.
	changes []func()
}

// applyCheck puts a CHECK constraint into its columns' limits, or reports that it is not simple enough.
func applyCheck(system database.System, expression string, find func(name string) *column) bool {
	pattern := postgresToken
	switch system {
	case database.SQLite:
		pattern = sqliteToken
	case database.MySQL:
		pattern = mysqlToken
		if mysqlEscaped.MatchString(expression) {
			expression = strings.NewReplacer(`\\`, `\`, `\'`, `'`).Replace(expression)
		}
	}
	if roundingCast.MatchString(expression) {
		return false
	}
	tokens := slices.DeleteFunc(pattern.FindAllString(expression, -1), func(token string) bool {
		return len(token) == 1 && strings.ContainsAny(token, "()[]") || len(token) > 1 && slices.Contains([]string{"::", "--", "/*"}, token[:2])
	})
	p := &checkParser{system: system, tokens: tokens, find: find}
	for p.condition() {
		if len(p.tokens) == 0 {
			for _, change := range p.changes {
				change()
			}
			return true
		}
		if !p.accept("AND") {
			break
		}
	}
	return false
}

func (p *checkParser) take() (token string) {
	if len(p.tokens) > 0 {
		token, p.tokens = p.tokens[0], p.tokens[1:]
	}
	return token
}

// accept takes the words if they come next.
func (p *checkParser) accept(words ...string) bool {
	if len(p.tokens) < len(words) || !slices.EqualFunc(p.tokens[:len(words)], words, strings.EqualFold) {
		return false
	}
	p.tokens = p.tokens[len(words):]
	return true
}

func (p *checkParser) column() *column {
	name := p.take()
	if len(name) > 1 && strings.ContainsAny(name[:1], "\"`[") {
		closing := name[len(name)-1:]
		name = strings.ReplaceAll(name[1:len(name)-1], closing+closing, closing)
	} else if name == "" || strings.ContainsAny(name[:1], "'0123456789") {
		return nil
	}
	return p.find(name)
}

// constant takes a number or a string. PostgreSQL writes a negative number as a string with a cast.
func (p *checkParser) constant() (text string, ok bool) {
	token := p.take()
	if token == "-" {
		token += p.take()
	}
	_, quoted, isString := strings.Cut(token, "'")
	if !isString || !strings.HasSuffix(quoted, "'") {
		return token, numeral.MatchString(token)
	}
	if quoted = strings.TrimSuffix(quoted, "'"); p.system == database.MySQL {
		return mysqlUnescaper.Replace(quoted), true
	}
	return strings.ReplaceAll(quoted, "''", "'"), true
}

func (p *checkParser) condition() bool {
	// A column that is itself called length is followed by an operator. MySQL's length counts bytes.
	ofLength := len(p.tokens) > 1 && !strings.ContainsAny(p.tokens[1][:1], "<>=!") && p.find(strings.Trim(p.tokens[1], "\"`[]")) != nil &&
		(p.accept("char_length") || p.accept("character_length") || p.system != database.MySQL && p.accept("length"))
	c := p.column()
	switch {
	case c == nil || ofLength && c.datatype != vocab.XSDString:
		return false
	case p.accept("BETWEEN"):
		return p.bound(c, ofLength, ">=") && p.accept("AND") && p.bound(c, ofLength, "<=")
	case ofLength:
		return p.bound(c, true, p.take())
	case p.accept("IS", "NOT", "NULL"):
		p.changes = append(p.changes, func() { c.required = true })
		return true
	case p.accept("IN"), p.accept("=", "ANY", "ARRAY"), p.accept("="):
		return p.list(c)
	case p.accept("<>"), p.accept("!="):
		text, ok := p.constant()
		p.changes = append(p.changes, func() { c.tighten("minLength", "1") })
		return ok && text == "" && c.datatype == vocab.XSDString
	}
	return p.bound(c, false, p.take())
}

func (p *checkParser) bound(c *column, ofLength bool, operator string) bool {
	value, ok := p.constant()
	if !ok || !numeral.MatchString(value) {
		return false
	}
	parameters := map[string][]string{">": {"minExclusive"}, ">=": {"minInclusive"}, "<": {"maxExclusive"}, "<=": {"maxInclusive"}}[operator]
	if ofLength {
		length, whole := new(big.Int).SetString(value, 10)
		if !whole || length.Add(length, big.NewInt(map[string]int64{">": 1, "<": -1}[operator])).Sign() < 0 {
			return false
		}
		value = length.String()
		parameters = map[string][]string{">": {"minLength"}, ">=": {"minLength"}, "<": {"maxLength"}, "<=": {"maxLength"}, "=": {"minLength", "maxLength"}}[operator]
	}
	for _, parameter := range parameters {
		p.changes = append(p.changes, func() { c.tighten(parameter, value) })
	}
	return parameters != nil && (ofLength || xsd.KindOf(c.datatype).IsNumeric())
}

// list takes only strings and integers, since sh:in compares terms, and other values have several forms.
func (p *checkParser) list(c *column) bool {
	var values []string
	for more := true; more; more = p.accept(",") {
		quoted := len(p.tokens) > 0 && strings.HasSuffix(p.tokens[0], "'")
		text, ok := p.constant()
		integer, whole := new(big.Int).SetString(text, 10)
		switch {
		case ok && c.datatype == vocab.XSDString && quoted:
			values = append(values, literal(text))
		case ok && c.datatype == vocab.XSDInteger && whole:
			values = append(values, integer.String())
		case c.datatype == vocab.XSDBoolean && text == "0" && p.accept(",", "1"):
			return true // SQLite's way to declare a boolean says no more than the datatype.
		default:
			return false
		}
	}
	p.changes = append(p.changes, func() {
		if c.allowed != nil {
			values = slices.DeleteFunc(values, func(value string) bool { return !slices.Contains(c.allowed, value) })
		}
		c.allowed = values
	})
	return true
}

// tighten keeps the stricter of two limits, since a shape may have each parameter once.
func (c *column) tighten(parameter, value string) {
	i := slices.IndexFunc(c.limits, func(l limit) bool { return l.parameter == parameter })
	if i < 0 {
		c.limits = append(c.limits, limit{parameter, value})
		return
	}
	old, _ := new(big.Rat).SetString(c.limits[i].value)
	given, _ := new(big.Rat).SetString(value)
	if (given.Cmp(old) > 0) == strings.HasPrefix(parameter, "min") {
		c.limits[i].value = value
	}
}
