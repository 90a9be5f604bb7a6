// Package strictyaml reads the YAML that people write, with errors in their terms rather than Go's.
package strictyaml

import (
	"errors"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

var rewordings = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	{regexp.MustCompile(`field (.*) not found in type .*`), `unknown key "$1"`},
	{regexp.MustCompile(`cannot unmarshal .* into time\.Duration`), "expected a duration with its unit, such as 30s"},
	{regexp.MustCompile(`cannot unmarshal .* into bool`), "expected true or false"},
	{regexp.MustCompile(`cannot unmarshal .* into u?int\d*`), "expected a whole number"},
	{regexp.MustCompile(`cannot unmarshal .* into float\d+`), "expected a number"},
	{regexp.MustCompile(`cannot unmarshal .* into \[\].*`), "expected a list, such as [a, b]"},
	{regexp.MustCompile(`cannot unmarshal !!(seq|map) into string`), "expected a single value"},
	{regexp.MustCompile(`cannot unmarshal (.*) into .*`), "$1 is not the kind of value that belongs here"},
}

// Decode reads one document over value, which an empty text leaves alone. An unknown key is an error.
func Decode[T any](text string, value *T) error {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	err := decoder.Decode(value)
	if mismatch, ok := errors.AsType[*yaml.TypeError](err); ok {
		message := strings.Join(mismatch.Errors, "\n")
		for _, r := range rewordings {
			message = r.pattern.ReplaceAllString(message, r.replacement)
		}
		return errors.New(message)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) {
		return errors.New("the file must hold one YAML document")
	}
	return nil
}
