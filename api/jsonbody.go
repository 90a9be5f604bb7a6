package api

import (
	"bytes"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/strictjson"
	"github.com/onticdb/ontic/service"
)

// jsonText returns a JSON body without the byte order mark that RFC 8259, section 8.1, lets a parser ignore.
func (c *call) jsonText() ([]byte, error) {
	text, err := c.bytes()
	if err != nil {
		return nil, err
	}
	if err := strictjson.CheckUnambiguous(text); err != nil {
		return nil, fault.New(fault.InvalidArguments, "the JSON body is not valid (%w)", err)
	}
	return bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff"))), claimValues(c, text)
}

// jsonValueBytes is about what a decoded value takes, however short its text.
const jsonValueBytes = 256

// claimValues claims memory for decoding a JSON text. Commas and brackets in strings count too, which
// adds little to prose.
func claimValues(c *call, text []byte) error {
	values := bytes.Count(text, []byte(",")) + bytes.Count(text, []byte("[")) + bytes.Count(text, []byte("{"))
	if most := int(c.server.limits.QueryMemory / jsonValueBytes); values > most {
		return service.TooLarge("the JSON body has more than the %d values that limits.queryMemory allows; split it", most)
	}
	return c.caller.ClaimSyntax(int64(values) * jsonValueBytes)
}

// decodeJSON reads a JSON body over value, which an empty body leaves alone.
func decodeJSON[T any](c *call, value *T) error {
	text, err := c.jsonText()
	if err != nil {
		return err
	}
	return parseJSON(text, value)
}

func parseJSON[T any](text []byte, value *T) error {
	if len(text) == 0 {
		return nil
	}
	if err := strictjson.Decode(text, value); err != nil {
		return fault.New(fault.InvalidArguments, "the JSON body is not valid (%w); /openapi.json has its schema", err)
	}
	return nil
}
