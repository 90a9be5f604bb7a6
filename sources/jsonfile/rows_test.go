package jsonfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sources/table"
)

// read gives a line for each row, with the values of a reference or with its error, and then the warnings.
func read(t *testing.T, name, text, reference string, options Options) (lines []string) {
	opened, err := Open(strings.NewReader(text), name, []table.Column{{Name: reference}}, options)
	require.NoError(t, err)
	defer opened.Close()
	for {
		_, err := opened.Next()
		if errors.Is(err, io.EOF) {
			return append(lines, opened.(*rows).Warnings()...)
		}
		if _, spoilsRow := errors.AsType[*table.RowError](err); spoilsRow {
			lines = append(lines, "bad: "+err.Error())
			continue
		}
		if err != nil {
			return append(lines, "end: "+err.Error())
		}
		var values []string
		for _, v := range opened.(*rows).Values(0) {
			values = append(values, v.Text+strings.Replace(v.Datatype.Value(), vocab.XSD, "^", 1))
		}
		lines = append(lines, strings.Join(values, " "))
	}
}

func TestRows(t *testing.T) {
	for _, c := range []struct{ name, text, iterator, reference, want string }{
		{"a.json", `[{"v": [12345678901234567890, 19.90, true, null, "x"]}]`, "$[*]", "$.v[*]", "12345678901234567890^integer 19.90^double true^boolean x"},
		{"a.json", "\uFEFF" + `[{"unit price": {"net": "1"}}]`, "$.[*]", "unit price.net", "1"},
		{"a.json", `{"o": [{"n": 1}, {"n": 5}]}`, "$.o[?@.n > 2]", "@.n", "5^integer"},
		{"a.json", `[{"v": [1]}, {"v": {}}, {"v": "x"}]`, "$[*]", "$.v", "bad: a.json, item 1 of $[*]: $.v is an array; for its items, write $.v[*]|bad: a.json, item 2 of $[*]: $.v is an object; refer to one of its members|x"},
		{"a.json", `[{"name": "x"}]`, "$[*]", "$.namme", `|a.json: no row has $.namme; did you mean "name" for "namme"?`},
		{"a.json", `{"orders": []}`, "$.orders[*]", "v", "a.json: the iterator $.orders[*] selects nothing"},
		{"a.json", "", "$[*]", "v", "end: a.json: the file is empty"},
		{"a.json", "[\n{\"v\": \"x\"},\n{\"v\": y}]", "$[*]", "v", "x|end: a.json, line 3: "},
		{"a.json", `[{"v": "x"}`, "$[*]", "v", "x|end: a.json, line 1: unexpected EOF"},
		{"a.json", `{"v": "x", "v": "y"}`, "$", "v", "end: a.json, line 1: duplicate"},
		{"a.json", `{"v": "x"} {"v": "y"}`, "$", "v", "x|end: a.json: there is more after the first value"},
		{"a.json", strings.Repeat("[", 1e6), "$", "v", "end: a.json: values are nested more than 512 deep"},
		{"a.jsonl", "{\"v\": \"x\"}\r\n\n{\"v\": \"y\"}", "$", "v", "x|y"},
		{"a.ndjson", "{\"v\": \"x\"}\n", "$[*]", "v", "x"},
		{"a.jsonl", "{\"v\": \"x\"} 1\n{\"v\": \"y\"}\n", "$", "v", "bad: a.jsonl, line 1: it is not JSON: there is more after the first value|y"},
	} {
		got := strings.Join(read(t, c.name, c.text, c.reference, Options{Iterator: c.iterator}), "|")
		if strings.Contains(c.want, "end: ") {
			got = got[:min(len(got), len(c.want))] // the rest is the decoder's wording
		}
		assert.Equal(t, c.want, got)
	}
}

func TestNumbersTakeTheFormOfTheWantedDatatype(t *testing.T) {
	for text, want := range map[string]string{"3.0": "3", "300.0": "300", "1.2e3": "1200", "3.5": "3.5", "1e9999": "1e9999"} {
		assert.Equal(t, want, numberValue(text, xsd.Integer).Text)
	}
	for text, want := range map[string]string{"19.90": "19.90", "1e-07": "0.0000001"} {
		assert.Equal(t, want, numberValue(text, xsd.Decimal).Text)
	}
}

func TestTheEarlierVocabularyReadsPlainTextAndWholeArrays(t *testing.T) {
	require.Equal(t, []string{"1 true"}, read(t, "a.json", `{"v": [1, true]}`, "v", Options{Iterator: "$", Earlier: true}))
}

func TestStreamingEqualsSelectingFromTheWhole(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		document := randomNode(random, 5)
		text, err := json.Marshal(document)
		require.NoError(t, err)
		iterator := "$"
		for range random.IntN(4) {
			iterator += []string{".a", ".b", "[*]", "[*]", "[0]", "..a"}[random.IntN(6)]
		}
		path, err := parsePath(iterator)
		require.NoError(t, err)
		var got []node
		w := walk{iterator: path, visit: func(selected node, _ error) bool { got = append(got, selected); return true }}
		require.NoError(t, w.document(strings.NewReader(string(text))))
		require.ElementsMatch(t, path.Select(document), got, "%s of %s", iterator, text)
	}
}

func randomNode(random *rand.Rand, depth int) node {
	switch random.IntN(depth + 1) {
	case 0:
		return fmt.Sprint(random.IntN(100))
	case 1, 3:
		return []node{randomNode(random, depth-1), randomNode(random, depth-1)}
	default:
		return map[string]node{"a": randomNode(random, depth-1), "b": randomNode(random, depth-1)}
	}
}
