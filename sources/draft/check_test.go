package draft

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/rdf/vocab"
	"github.com/onticdb/ontic/sources/database"
)

func TestChecks(t *testing.T) {
	const nothing = "[] [] [] []"
	for expression, want := range map[string]string{
		"n > 0 AND n > 5 AND n > 1":                                          "[{minExclusive 5}] [] [] []",
		"((n >= '-5'::integer) AND (n <= (9.5)::numeric))":                   "[{minInclusive -5} {maxInclusive 9.5}] [] [] []",
		"n IN (1, 02, 3) AND n IN (2, 3, 4)":                                 "[] [2 3] [] []",
		"(s)::text = ANY ((ARRAY['(a)'::character varying, 'AND'])::text[])": `[] [] [] ["(a)" "AND"]`,
		"length(s) BETWEEN 2 AND 9 AND length(s) < 5":                        "[] [] [{minLength 2} {maxLength 4}] []",
		"n > 0 OR n = -1":        nothing,
		"NOT (n > 0)":            nothing,
		"n > 0 AND n < 5 * 2":    nothing,
		"n > 0 AND s LIKE 'a%'":  nothing,
		"(n > 0) = (s = 'a')":    nothing,
		"abs(n) > 0":             nothing,
		"n NOT IN (1)":           nothing,
		"s > '5'":                nothing,
		"(s)::integer > 5":       nothing,
		"s = 'a' COLLATE NOCASE": nothing,
		"s = 1":                  nothing,
		"n > 1e3":                nothing,
		"(n > 0) NOT VALID":      nothing,
		"":                       nothing,
	} {
		columns := map[string]*column{"n": {datatype: vocab.XSDInteger}, "s": {datatype: vocab.XSDString}}
		ok := applyCheck(database.PostgreSQL, expression, func(name string) *column { return columns[name] })
		require.Equal(t, want, fmt.Sprint(columns["n"].limits, columns["n"].allowed, columns["s"].limits, columns["s"].allowed), expression)
		require.Equal(t, want != nothing, ok, expression)
	}
}

func TestClassNames(t *testing.T) {
	for table, want := range map[string]string{
		"order_items": "OrderItem", "OrderItems": "OrderItem", "ORDER ITEMS": "OrderItem", "HTTPLogs": "HttpLog", "userIDs": "UserId",
		"categories": "Category", "addresses": "Address", "status": "Status", "boxes": "Box", "größen": "Größen",
	} {
		require.Equal(t, want, words(table).singular().upperCamel())
	}
}
