package expr

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"strings"

	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sparql/algebra"
)

// builtin is a function of c.in that returns an argument, c.out, or nil for an error.
type builtin struct {
	apply func(c *call) *value
	cost  cost
}

// builtins holds the functions that need nothing but their arguments' values.
var builtins = [algebra.FuncCount]builtin{
	algebra.FuncNot:        {not, readsID},
	algebra.FuncSameTerm:   {isSameTerm, readsID},
	algebra.FuncIsIRI:      {isKind(rdf.KindIRI), readsID},
	algebra.FuncIsBlank:    {isKind(rdf.KindBlank), readsID},
	algebra.FuncIsTriple:   {isKind(rdf.KindTriple), readsID},
	algebra.FuncHasLang:    {isKind(rdf.KindLangString), readsID},
	algebra.FuncIsLiteral:  {isLiteral, readsID},
	algebra.FuncIsNumeric:  {isNumeric, readsValue},
	algebra.FuncHasLangDir: {hasLangDir, readsValue},
	algebra.FuncStr:        {str, readsText},
	algebra.FuncLang:       {lang, readsValue},
	algebra.FuncLangDir:    {langDir, readsValue},
	algebra.FuncDatatype:   {datatype, readsValue},
	algebra.FuncIRI:        {iri, readsText},
	algebra.FuncBNode:      {blankNode, readsText},
	algebra.FuncStrDT:      {strDT, readsText},
	algebra.FuncStrLang:    {strLang, readsText},
	algebra.FuncStrLangDir: {strLang, readsText},
	algebra.FuncUUID:       {newUUID(rdf.KindIRI, "urn:uuid:"), readsText},
	algebra.FuncStrUUID:    {newUUID(rdf.KindString, ""), readsText},
	algebra.FuncTriple:     {triple, readsText},
	algebra.FuncSubject:    {triplePart(0), readsText},
	algebra.FuncPredicate:  {triplePart(1), readsText},
	algebra.FuncObject:     {triplePart(2), readsText},

	algebra.FuncStrLen:       {strLen, readsText},
	algebra.FuncSubstr:       {substr, readsText},
	algebra.FuncUCase:        {changeCase(true), readsText},
	algebra.FuncLCase:        {changeCase(false), readsText},
	algebra.FuncStrStarts:    {textTest(strings.HasPrefix), readsText},
	algebra.FuncStrEnds:      {textTest(strings.HasSuffix), readsText},
	algebra.FuncContains:     {textTest(strings.Contains), readsText},
	algebra.FuncStrBefore:    {textSide(false), readsText},
	algebra.FuncStrAfter:     {textSide(true), readsText},
	algebra.FuncEncodeForURI: {encodeForURI, readsText},
	algebra.FuncConcat:       {concat, readsText},
	algebra.FuncLangMatches:  {langMatches, readsText},
	algebra.FuncMD5:          {digest(md5.New), readsText},
	algebra.FuncSHA1:         {digest(sha1.New), readsText},
	algebra.FuncSHA256:       {digest(sha256.New), readsText},
	algebra.FuncSHA384:       {digest(sha512.New384), readsText},
	algebra.FuncSHA512:       {digest(sha512.New), readsText},

	algebra.FuncUnaryPlus:  {numeric(func(v xsd.Value) xsd.Value { return v }), readsValue},
	algebra.FuncUnaryMinus: {numeric(xsd.Negate), readsValue},
	algebra.FuncAbs:        {numeric(xsd.Abs), readsValue},
	algebra.FuncRound:      {rounding(xsd.Round), readsValue},
	algebra.FuncCeil:       {rounding(xsd.Ceiling), readsValue},
	algebra.FuncFloor:      {rounding(xsd.Floor), readsValue},
	algebra.FuncRand:       {random, readsValue},

	algebra.FuncNow:      {now, readsValue},
	algebra.FuncYear:     {field(func(f xsd.Fields) int { return f.Year }, xsd.Date, xsd.GYear, xsd.GYearMonth), readsValue},
	algebra.FuncMonth:    {field(func(f xsd.Fields) int { return f.Month }, xsd.Date, xsd.GMonth, xsd.GYearMonth, xsd.GMonthDay), readsValue},
	algebra.FuncDay:      {field(func(f xsd.Fields) int { return f.Day }, xsd.Date, xsd.GDay, xsd.GMonthDay), readsValue},
	algebra.FuncHours:    {field(func(f xsd.Fields) int { return f.Hour }, xsd.Time), readsValue},
	algebra.FuncMinutes:  {field(func(f xsd.Fields) int { return f.Minute }, xsd.Time), readsValue},
	algebra.FuncSeconds:  {seconds, readsValue},
	algebra.FuncTimezone: {timezone, readsValue},
	algebra.FuncTZ:       {tz, readsValue},
	algebra.FuncAdjust:   {adjust, readsValue},
}
