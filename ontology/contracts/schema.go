package contracts

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/onticdb/ontic/rdf"
)

// Limits on parameters and on results.
const (
	MaxValueBytes = 64 << 10
	maxDepth      = 32
	maxDigits     = 400
	maxProblems   = 5
)

// Values are the members of a JSON object. Numbers are [json.Number], in one form for each value.
type Values = map[string]any

// noReferences keeps a schema from naming a file or a URL.
type noReferences struct{}

func (noReferences) Load(string) (any, error) {
	return nil, errors.New("a schema may refer only to its own parts")
}

func compileSchema(document map[string]any) (json.RawMessage, *jsonschema.Schema, error) {
	const location = "https://contract.invalid/schema"
	if document["type"] != "object" {
		return nil, nil, errors.New(`the schema must have "type: object"`)
	}
	text, err := json.Marshal(document)
	if err != nil {
		return nil, nil, fmt.Errorf("the schema is not JSON: %w", err)
	}
	decoded, err := decodeValues(text)
	if err != nil {
		return nil, nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.AssertFormat()
	compiler.UseLoader(noReferences{})
	if err := compiler.AddResource(location, decoded); err != nil {
		return nil, nil, err
	}
	schema, err := compiler.Compile(location)
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if failure, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			err = fmt.Errorf("it is not a JSON Schema: %w", firstCause(failure))
		}
	}
	return text, schema, err
}

// firstCause leaves out the steps through the metaschema, which mean nothing to a contract's author.
func firstCause(failure *jsonschema.ValidationError) error {
	for len(failure.Causes) > 0 {
		failure = failure.Causes[0]
	}
	return failure
}

// decodeValues reads a JSON object. Nothing, and null, are the empty one.
func decodeValues(text json.RawMessage) (Values, error) {
	if len(text) > MaxValueBytes {
		return nil, fmt.Errorf("the limit is %d KiB of JSON", MaxValueBytes>>10)
	}
	if len(text) == 0 {
		return Values{}, nil
	}
	decoded, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil || decoded == nil {
		return Values{}, err
	}
	values, ok := decoded.(Values)
	if !ok {
		return nil, errors.New("a JSON object is required")
	}
	_, err = normalise(values, 0)
	return values, err
}

// normalise rewrites the numbers of a decoded value in place.
func normalise(value any, depth int) (_ any, err error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("values may nest %d deep", maxDepth)
	}
	switch value := value.(type) {
	case json.Number:
		return normaliseNumber(value)
	case Values:
		for name := range value {
			if value[name], err = normalise(value[name], depth+1); err != nil {
				return nil, err
			}
		}
	case []any:
		for i := range value {
			if value[i], err = normalise(value[i], depth+1); err != nil {
				return nil, err
			}
		}
	}
	return value, nil
}

func normaliseNumber(text json.Number) (json.Number, error) {
	if len(text) <= maxDigits {
		if n, _, err := apd.NewFromString(string(text)); err == nil && max(n.Exponent, -n.Exponent) <= maxDigits {
			n.Reduce(n)
			return json.Number(n.Text('f')), nil
		}
	}
	return "", fmt.Errorf("the number %s has more than %d digits", rdf.Excerpt(string(text)), maxDigits)
}

// validate returns an error that lists, on one line, the ways in which values break a schema.
func validate(schema *jsonschema.Schema, values Values) error {
	err := schema.Validate(values)
	failure, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	var problems []string
	for _, cause := range failure.Causes {
		problems = append(problems, strings.TrimPrefix(strings.Join(strings.Fields(cause.Error()), " "), "at '': "))
	}
	slices.Sort(problems)
	return errors.New(strings.Join(problems[:min(len(problems), maxProblems)], "; "))
}
