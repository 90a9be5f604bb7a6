package algebra

import "math"

// Func is an operator or a built-in function.
type Func uint8

// The operators, then the functions of section 17.4.
const (
	FuncCustom Func = iota // a cast or an extension function, named by Call.IRI

	FuncOr  // two or more arguments
	FuncAnd // two or more arguments
	FuncNot
	FuncEqual
	FuncNotEqual
	FuncLess
	FuncLessOrEqual
	FuncGreater
	FuncGreaterOrEqual
	FuncIn    // the value, then the list
	FuncNotIn // the value, then the list
	FuncAdd
	FuncSubtract
	FuncMultiply
	FuncDivide
	FuncUnaryPlus
	FuncUnaryMinus

	FuncBound // its argument is a Var
	FuncIf
	FuncCoalesce
	FuncSameTerm
	FuncIsIRI // also isURI
	FuncIsBlank
	FuncIsLiteral
	FuncIsNumeric
	FuncStr
	FuncLang
	FuncLangDir
	FuncHasLang
	FuncHasLangDir
	FuncDatatype
	FuncIRI // also URI
	FuncBNode
	FuncStrDT
	FuncStrLang
	FuncStrLangDir
	FuncUUID
	FuncStrUUID
	FuncStrLen
	FuncSubstr
	FuncUCase
	FuncLCase
	FuncStrStarts
	FuncStrEnds
	FuncContains
	FuncStrBefore
	FuncStrAfter
	FuncEncodeForURI
	FuncConcat
	FuncLangMatches
	FuncRegex
	FuncReplace
	FuncAbs
	FuncRound
	FuncCeil
	FuncFloor
	FuncRand
	FuncNow
	FuncYear
	FuncMonth
	FuncDay
	FuncHours
	FuncMinutes
	FuncSeconds
	FuncTimezone
	FuncTZ
	FuncMD5
	FuncSHA1
	FuncSHA256
	FuncSHA384
	FuncSHA512
	FuncTriple // also <<( s p o )>> with a variable inside
	FuncSubject
	FuncPredicate
	FuncObject
	FuncIsTriple
	FuncAdjust // an extension, from SEP-0002

	// FuncCount is one more than the largest Func, for sizing tables.
	FuncCount
)

// String returns the function's keyword or the operator's symbol.
func (f Func) String() string { return signatures[f].name }

// Arity returns the least and the greatest number of arguments.
func (f Func) Arity() (least, most int) { return signatures[f].least, signatures[f].most }

// IsOperator reports whether f is written as a symbol or with IN, not as a call.
func (f Func) IsOperator() bool { return FuncOr <= f && f <= FuncUnaryMinus }

// IsVolatile reports whether two calls with the same arguments in one query can differ.
func (f Func) IsVolatile() bool {
	return f == FuncRand || f == FuncUUID || f == FuncStrUUID || f == FuncBNode
}

const many = math.MaxInt

var signatures = [FuncCount]struct {
	name        string
	least, most int
}{
	FuncCustom:         {"function", 0, many},
	FuncOr:             {"||", 2, many},
	FuncAnd:            {"&&", 2, many},
	FuncNot:            {"!", 1, 1},
	FuncEqual:          {"=", 2, 2},
	FuncNotEqual:       {"!=", 2, 2},
	FuncLess:           {"<", 2, 2},
	FuncLessOrEqual:    {"<=", 2, 2},
	FuncGreater:        {">", 2, 2},
	FuncGreaterOrEqual: {">=", 2, 2},
	FuncIn:             {"IN", 1, many},
	FuncNotIn:          {"NOT IN", 1, many},
	FuncAdd:            {"+", 2, 2},
	FuncSubtract:       {"-", 2, 2},
	FuncMultiply:       {"*", 2, 2},
	FuncDivide:         {"/", 2, 2},
	FuncUnaryPlus:      {"+", 1, 1},
	FuncUnaryMinus:     {"-", 1, 1},
	FuncBound:          {"BOUND", 1, 1},
	FuncIf:             {"IF", 3, 3},
	FuncCoalesce:       {"COALESCE", 0, many},
	FuncSameTerm:       {"sameTerm", 2, 2},
	FuncIsIRI:          {"isIRI", 1, 1},
	FuncIsBlank:        {"isBLANK", 1, 1},
	FuncIsLiteral:      {"isLITERAL", 1, 1},
	FuncIsNumeric:      {"isNUMERIC", 1, 1},
	FuncStr:            {"STR", 1, 1},
	FuncLang:           {"LANG", 1, 1},
	FuncLangDir:        {"LANGDIR", 1, 1},
	FuncHasLang:        {"hasLANG", 1, 1},
	FuncHasLangDir:     {"hasLANGDIR", 1, 1},
	FuncDatatype:       {"DATATYPE", 1, 1},
	FuncIRI:            {"IRI", 1, 1},
	FuncBNode:          {"BNODE", 0, 1},
	FuncStrDT:          {"STRDT", 2, 2},
	FuncStrLang:        {"STRLANG", 2, 2},
	FuncStrLangDir:     {"STRLANGDIR", 3, 3},
	FuncUUID:           {"UUID", 0, 0},
	FuncStrUUID:        {"STRUUID", 0, 0},
	FuncStrLen:         {"STRLEN", 1, 1},
	FuncSubstr:         {"SUBSTR", 2, 3},
	FuncUCase:          {"UCASE", 1, 1},
	FuncLCase:          {"LCASE", 1, 1},
	FuncStrStarts:      {"STRSTARTS", 2, 2},
	FuncStrEnds:        {"STRENDS", 2, 2},
	FuncContains:       {"CONTAINS", 2, 2},
	FuncStrBefore:      {"STRBEFORE", 2, 2},
	FuncStrAfter:       {"STRAFTER", 2, 2},
	FuncEncodeForURI:   {"ENCODE_FOR_URI", 1, 1},
	FuncConcat:         {"CONCAT", 0, many},
	FuncLangMatches:    {"LANGMATCHES", 2, 2},
	FuncRegex:          {"REGEX", 2, 3},
	FuncReplace:        {"REPLACE", 3, 4},
	FuncAbs:            {"ABS", 1, 1},
	FuncRound:          {"ROUND", 1, 1},
	FuncCeil:           {"CEIL", 1, 1},
	FuncFloor:          {"FLOOR", 1, 1},
	FuncRand:           {"RAND", 0, 0},
	FuncNow:            {"NOW", 0, 0},
	FuncYear:           {"YEAR", 1, 1},
	FuncMonth:          {"MONTH", 1, 1},
	FuncDay:            {"DAY", 1, 1},
	FuncHours:          {"HOURS", 1, 1},
	FuncMinutes:        {"MINUTES", 1, 1},
	FuncSeconds:        {"SECONDS", 1, 1},
	FuncTimezone:       {"TIMEZONE", 1, 1},
	FuncTZ:             {"TZ", 1, 1},
	FuncMD5:            {"MD5", 1, 1},
	FuncSHA1:           {"SHA1", 1, 1},
	FuncSHA256:         {"SHA256", 1, 1},
	FuncSHA384:         {"SHA384", 1, 1},
	FuncSHA512:         {"SHA512", 1, 1},
	FuncTriple:         {"TRIPLE", 3, 3},
	FuncSubject:        {"SUBJECT", 1, 1},
	FuncPredicate:      {"PREDICATE", 1, 1},
	FuncObject:         {"OBJECT", 1, 1},
	FuncIsTriple:       {"isTRIPLE", 1, 1},
	FuncAdjust:         {"ADJUST", 1, 2},
}
