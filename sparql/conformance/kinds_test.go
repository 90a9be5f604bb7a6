package conformance

import "strings"

// kinds has, for each query case of testdata, more ways to make the same mistake.
var kinds = map[string]kind{
	"decimal-exact-sum": {
		data: `:a :fee 0.1, 0.2 . :b :fee 1234567890123456.01, 0.000000000000000001 .
			:c :n 9223372036854775807, 1 . :d :m 9007199254740993, 9007199254740992 . :e :k 576460752303423487, 576460752303423486 .`,
		answers: map[string]string{
			`SELECT ?s (SUM(?f) AS ?t) { ?s :fee ?f } GROUP BY ?s`:                                                     `(:a 0.3) (:b 1234567890123456.010000000000000001)`,
			`SELECT (AVG(?f) AS ?t) { :a :fee ?f }`:                                                                    `(0.15)`,
			`SELECT (SUM(?n) AS ?t) { :c :n ?n }`:                                                                      `(9223372036854775808)`,
			`SELECT (SUM(?n * 16) AS ?t) { :e :k ?n }`:                                                                 `(18446744073709551568)`,
			`SELECT (MAX(?m) - MIN(?m) AS ?t) { :d :m ?m }`:                                                            `(1)`,
			`SELECT ?m { :d :m ?m } ORDER BY DESC(?m)`:                                                                 `(9007199254740993) (9007199254740992)`,
			`SELECT ?m { :d :m ?m FILTER(?m > 9007199254740992.5) }`:                                                   `(9007199254740993)`,
			`SELECT (0.1 + 0.2 = 0.3 AS ?a) (1.1 * 1.1 AS ?b) (ROUND(1234567890123456.5) = 1234567890123457 AS ?c) {}`: `(true 1.21 true)`,
		},
	},
	"integer-division": {
		data: `:w :load 45 ; :capacity 60 ; :axles "4"^^xsd:int ; :bogies "2"^^xsd:byte ; :faults 0 .`,
		answers: map[string]string{
			`SELECT (?l / ?c AS ?r) (-?l / ?c AS ?s) { :w :load ?l ; :capacity ?c }`:      `(0.75 -0.75)`,
			`SELECT (?a / ?b AS ?r) (?a * ?b AS ?s) { :w :axles ?a ; :bogies ?b }`:        `(2.0 8)`,
			`SELECT ?w { ?w :load ?l ; :capacity ?c FILTER(?l / ?c > 0.5) }`:              `(:w)`,
			`SELECT (?l / ?f AS ?r) (?l / 0e0 AS ?s) { :w :load ?l ; :faults ?f }`:        `(UNDEF "INF"^^xsd:double)`,
			`SELECT (AVG(?n) AS ?r) (SUM(?n) / COUNT(*) AS ?s) { :w :load|:capacity ?n }`: `(52.5 52.5)`,
			`SELECT (DATATYPE(1 / 2e0) AS ?r) (DATATYPE(1 / "2"^^xsd:float) AS ?s) {}`:    `(xsd:double xsd:float)`,
		},
	},
	"language-tag-case": {
		data: `:a :name "Beograd"@sr-Latn . :b :name "Beograd"@SR-LATN . :c :name "Beograd"@sr . :d :says <<( :a :name "x"@EN--rtl )>> .`,
		answers: map[string]string{
			`SELECT ?s { ?s :name "Beograd"@Sr-lAtn }`:                                 `(:a) (:b)`,
			`SELECT ?s { ?s :name ?n FILTER(?n = "Beograd"@SR) }`:                      `(:c)`,
			`SELECT ?s { ?s :name ?n FILTER(sameTerm(?n, STRLANG("Beograd", "SR"))) }`: `(:c)`,
			`SELECT ?s { BIND(STRLANG("Beograd", "sr-LATN") AS ?n) ?s :name ?n }`:      `(:a) (:b)`,
			`SELECT ?s { ?s :name ?n FILTER(LANGMATCHES(LANG(?n), "SR-Latn")) }`:       `(:a) (:b)`,
			`SELECT ?s { :a :name ?n . ?s :name ?n }`:                                  `(:a) (:b)`,
			`SELECT (COUNT(DISTINCT ?n) AS ?k) { ?s :name ?n }`:                        `(2)`,
			`SELECT ?s { ?s :says <<( :a :name "x"@en--rtl )>> }`:                      `(:d)`,
		},
	},
	"literal-roundtrip": {
		data: `:s :p ` + strings.Join(spellings, ", ") + ` . :s :one 1, "01"^^xsd:integer, 1.0, "1"^^xsd:int .`,
		answers: map[string]string{
			`SELECT ?o { :s :p ?o }`:                                   `(` + strings.Join(spellings, ") (") + `)`,
			`SELECT DISTINCT ?c { :s :p ?o BIND(COALESCE(?o) AS ?c) }`: `(` + strings.Join(spellings, ") (") + `)`,
			`SELECT ?o { :s :one ?o FILTER(?o = 1) }`:                  `(1) ("01"^^xsd:integer) (1.0) ("1"^^xsd:int)`,
			`SELECT ?o { :s :one ?o FILTER(sameTerm(?o, 01)) }`:        `("01"^^xsd:integer)`,
			`SELECT (STR(?o) AS ?t) { :s :one ?o } GROUP BY ?o`:        `("1") ("01") ("1.0") ("1")`,
			`SELECT ?p { :s ?p +1 }`:                                   `(:p)`,
		},
	},
	"optional-filter-sees-left": {
		data: `:w1 :tons 20 . :w2 :tons 70 ; :route :r . :heavy :label "permit" ; :over 50 .`,
		answers: map[string]string{
			`SELECT ?w ?l { ?w :tons ?t OPTIONAL { FILTER(?t > ?o) :heavy :label ?l ; :over ?o } }`:                   `(:w1 UNDEF) (:w2 "permit")`,
			`SELECT ?w ?l { ?w :tons ?t OPTIONAL { { :heavy :label ?l FILTER(?t > 50) } } }`:                          `(:w1 UNDEF) (:w2 UNDEF)`,
			`SELECT ?w ?l { ?w :tons ?t OPTIONAL { :heavy :over 50 OPTIONAL { :heavy :label ?l FILTER(?t > 50) } } }`: `(:w1 UNDEF) (:w2 UNDEF)`,
			`SELECT ?w ?l { ?w :tons ?t OPTIONAL { :heavy :label ?l FILTER EXISTS { ?w :route ?r } } }`:               `(:w1 UNDEF) (:w2 "permit")`,
			`SELECT ?w ?l { ?w :tons ?t OPTIONAL { BIND("light" AS ?l) FILTER(?t < 50) } }`:                           `(:w1 "light") (:w2 UNDEF)`,
			`SELECT ?w ?l { ?w :tons ?t OPTIONAL { BIND(?t AS ?l) } }`:                                                `(:w1 UNDEF) (:w2 UNDEF)`,
			`SELECT ?w ?l { ?w :tons ?t OPTIONAL { SELECT ?l { :heavy :label ?l FILTER(?t > 50) } } }`:                `(:w1 UNDEF) (:w2 UNDEF)`,
			`SELECT ?w ?l { ?w :tons ?t OPTIONAL { :heavy :label ?l } FILTER(?t > 50) }`:                              `(:w2 "permit")`,
		},
	},
	"path-zero-length": {
		data: `:t1 :next :t2 . :t2 :name "two" .`,
		answers: map[string]string{
			`SELECT ?t { ?t :next* :t9 }`:                        `(:t9)`,
			`SELECT ?t { "nine" :next? ?t }`:                     `("nine")`,
			`SELECT ?t { :t9 :next+ ?t }`:                        ``,
			`SELECT ?t { :t9 (:next?)+ ?t }`:                     `(:t9)`,
			`SELECT ?t { :t9 :next*|:name? ?t }`:                 `(:t9) (:t9)`,
			`SELECT (COUNT(*) AS ?n) { :t9 :absent* :t9 }`:       `(1)`,
			`SELECT ?t { ?t :absent* ?t }`:                       `(:t1) (:t2) ("two")`,
			`SELECT ?t { ?s :next* ?t FILTER(?s = :t9) }`:        ``,
			`SELECT ?t { BIND(:t9 AS ?s) ?s :next? ?t }`:         ``,
			`SELECT ?t { :t1 ?p :t2 . ?p :next* ?t }`:            ``,
			`SELECT ?t { VALUES ?s { :t9 "two" } ?t :next* ?s }`: `("two")`,
			`SELECT ?t { GRAPH :absent { :t1 :next* ?t } }`:      ``,
		},
	},
	"protocol-form-charset": {
		data: `:a :text "100% a+b=c&d" . :b :text "ç 서울 👾" . :c :text "%20" . :d :text " " .`,
		answers: map[string]string{
			`SELECT ?s { ?s :text "100% a+b=c&d" }`: `(:a)`,
			`SELECT ?s { ?s :text "ç 서울 👾" }`:       `(:b)`,
			`SELECT ?s { ?s :text "%20" }`:          `(:c)`,
		},
	},
	"adjust-timezone": {
		data: `:s :left "2024-03-01T22:00:00"^^xsd:dateTime, "2024-03-01Z"^^xsd:date, "late" .`,
		answers: map[string]string{
			`SELECT (STR(ADJUST(?t, "-PT5H"^^xsd:dayTimeDuration)) AS ?local) { :s :left ?t }`: `("2024-03-01T22:00:00-05:00") ("2024-02-29-05:00") (UNDEF)`,
		},
	},
	"lateral-top-one": {
		data: `:a :load 1, 2, 3 . :b :load 4 .`,
		answers: map[string]string{
			`SELECT ?s ?l { VALUES ?s { :a :b :c } LATERAL { SELECT * { ?s :load ?l } ORDER BY ?l LIMIT 2 } }`:                `(:a 1) (:a 2) (:b 4)`,
			`SELECT ?l ?n { :a :load ?l LATERAL { SELECT ?l (COUNT(*) AS ?n) { ?s :load ?m FILTER(?m > ?l) } GROUP BY ?l } }`: `(1 3) (2 2) (3 1)`,
		},
	},
	"regex-word-boundary": {
		data: `:s :text "café noir", "caf noir", "A1" .`,
		answers: map[string]string{
			`SELECT ?t { :s :text ?t FILTER(REGEX(?t, "(?i)\\bCAF\\b")) }`: `("caf noir")`,
			`SELECT ?t { :s :text ?t FILTER(REGEX(?t, "^(?!caf)\\x41")) }`: `("A1")`,
		},
	},
	"xpath-math-functions": {
		data: `:s :area 100, "100" .`,
		answers: map[string]string{
			`SELECT (<http://www.w3.org/2005/xpath-functions/math#log10>(?a) AS ?l) { :s :area ?a }`: `(2.0E0) (UNDEF)`,
		},
	},
	"regex-xpath-dialect": {
		data: `:s :text "AB12", "Київ", "٣", "a\nb", "a_b", "a.b", "abab" .`,
		answers: map[string]string{
			`SELECT ?t { :s :text ?t FILTER(REGEX(?t, "^\\d$")) }`:                                                          `("٣")`,
			`SELECT ?t { :s :text ?t FILTER(REGEX(?t, "^a\\Wb$")) }`:                                                        `("a\nb") ("a_b") ("a.b")`,
			`SELECT ?t { :s :text ?t FILTER(REGEX(?t, "^a.b$")) }`:                                                          `("a_b") ("a.b")`,
			`SELECT ?t { :s :text ?t FILTER(REGEX(?t, "^a.b$", "s")) }`:                                                     `("a\nb") ("a_b") ("a.b")`,
			`SELECT ?t { :s :text ?t FILTER(REGEX(?t, "^b$", "m")) }`:                                                       `("a\nb")`,
			`SELECT ?t { :s :text ?t FILTER(REGEX(?t, "A.B", "qi")) }`:                                                      `("a.b")`,
			`SELECT ?t { :s :text ?t FILTER(REGEX(?t, "^КИЇВ$", "i")) }`:                                                    `("Київ")`,
			`SELECT ?t { :s :text ?t FILTER(REGEX(?t, "^\\p{IsCyrillic}+$")) }`:                                             `("Київ")`,
			`SELECT ?t { :s :text ?t FILTER(REGEX(?t, "^(ab)\\1$")) }`:                                                      `("abab")`,
			`SELECT ?t { :s :text ?t FILTER(REGEX(?t, "^[\\w-[a-z\\d]]{2}\\d")) }`:                                          `("AB12")`,
			`SELECT (REGEX("a b", "a [ ] b", "x") AS ?x) (REGEX("a", "(?i)A") AS ?perl) (REGEX("a", "a", "g") AS ?flag) {}`: `(true true UNDEF)`,
			`SELECT (REPLACE("AB12", "([A-Z-[B]])", "$1\\$") AS ?r) (REPLACE("a", "b*", "c") AS ?empty) {}`:                 `("A$B12" UNDEF)`,
		},
	},
	"turtle-bom-crlf": {
		saved: func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
		data:  "# a comment\n:a :n 1.\n:b :n :c.\n:d :n 'x'@en\n; :long '''two\nlines''' # another\n.",
		answers: map[string]string{
			"SELECT ?o\n# a comment\n{ ?s :n\n?o\n}\n": `(1) (:c) ("x"@en)`,
			"SELECT ?o { ?s :long ?o }":                `("two\r\nlines")`,
		},
	},
	"turtle-local-names": {
		data: `:s :has :a..b, :\.a, :a\., :1.5, :_, ::, :, :é·-, :%c3%A9, :\%zz, :a\#b\?c\=d\&e\~, :true.`,
		answers: map[string]string{
			`SELECT (STRAFTER(STR(?o), STR(:)) AS ?name) { :s :has ?o }`: `("a..b") (".a") ("a.") ("1.5") ("_") (":") ("") ("é·-") ("%c3%A9") ("%zz") ("a#b?c=d&e~") ("true")`,
			`SELECT ?s { ?s :has :a\., :\.a, :1.5, :%c3%A9, :true.}`:     `(:s)`,
			`SELECT ?s { ?s :has :%C3%A9 }`:                              ``,
		},
	},
}

// spellings are literals that a store which keeps values would give back changed.
var spellings = []string{
	`+1`, `-0`, `007`, `4.50`, `.5`, `-0.0`, `+1.0`, `"1."^^xsd:decimal`, `"5"^^xsd:decimal`, `1e0`, `1.0E+00`, `0.1e-400`,
	`"1"^^xsd:boolean`, `"TRUE"^^xsd:boolean`, `" 4 "^^xsd:integer`, `"four"^^xsd:integer`, `"4"^^xsd:long`, `"1.10"^^xsd:float`,
	`123456789012345678901234567890`, `"2024-01-01T00:00:00+00:00"^^xsd:dateTime`, `"2024-01-01T00:00:00-00:00"^^xsd:dateTime`,
	`"2024-01-01T00:00:00Z"^^xsd:dateTime`, `"2023-12-31T24:00:00Z"^^xsd:dateTime`, `"2024-01-01T09:00:00.500+09:00"^^xsd:dateTime`,
	`"2024-01-01+09:00"^^xsd:date`, `"-0044-03-15"^^xsd:date`, `"2024-02-30"^^xsd:date`, `"PT60M"^^xsd:duration`,
	`"0aFF"^^xsd:hexBinary`, `"e\u0301"`, `"é"`, `" a\tb\r\n"`, `""`,
}
