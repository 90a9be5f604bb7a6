package contracts_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/contracts"
)

func FuzzContract(f *testing.F) {
	f.Add(paint, `{"colour":"red"}`)
	f.Add(strings.Replace(paint, "effects:", "calls: [{service: s, operation: o}]\noutput: {type: object, properties: {n: {type: number, default: 1.5}}}\n"+
		"verify: [{name: coded, shape: d:Shape, known: [d:colour/^d:locked]}]\neffects:", 1), `{"colour":[1e3,-0.10]}`)
	f.Fuzz(func(t *testing.T, contract, params string) {
		if !utf8.ValidString(contract) {
			return
		}
		set, err := compile(t, contract)
		if err != nil && !fault.Is(err, fault.InvalidArguments) {
			t.Fatalf("the error is not a refusal: %v", err)
		}
		values, err := contracts.DecodeParams(json.RawMessage(params))
		if err != nil {
			return
		}
		for _, c := range set.All() {
			if _, err := c.CheckParams(values); err != nil && !fault.Is(err, fault.InvalidArguments) {
				t.Fatalf("the error is not a refusal: %v", err)
			}
		}
	})
}
