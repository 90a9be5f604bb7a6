package search

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/rdf"
)

// MaxDimensions is the most numbers that a vector may have.
const MaxDimensions = 8192

// VectorDatatype is the datatype of vectors, whose lexical form is a JSON array of numbers.
var VectorDatatype = rdf.IRI("urn:ontic:vector")

// IsVector reports whether a term has the datatype of vectors, be it well formed or not.
func IsVector(t rdf.Term) bool { return t.Kind() == rdf.KindTyped && t.Datatype() == VectorDatatype }

// VectorOf returns the value of a well-formed vector literal, and nil for any other term.
func VectorOf(t rdf.Term) []float32 {
	if !IsVector(t) {
		return nil
	}
	vector, err := ParseVector(t.Value())
	if err != nil {
		return nil
	}
	return vector
}

// ParseVector reads the lexical form of a vector.
func ParseVector(text string) ([]float32, error) {
	numbers, opened := strings.CutPrefix(strings.TrimSpace(text), "[")
	numbers, closed := strings.CutSuffix(numbers, "]")
	size := strings.Count(numbers, ",") + 1
	if !opened || !closed || size > MaxDimensions {
		return nil, errNotVector()
	}
	vector := make([]float32, 0, size)
	for number := range strings.SplitSeq(numbers, ",") {
		x, err := strconv.ParseFloat(strings.TrimSpace(number), 32)
		if err != nil {
			return nil, errNotVector()
		}
		vector = append(vector, float32(x))
	}
	return vector, CheckVector(vector)
}

// CheckVector refuses a vector that is too long or has no direction.
func CheckVector(vector []float32) error {
	finite := !slices.ContainsFunc(vector, func(x float32) bool { return math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) })
	if !finite || len(vector) > MaxDimensions || !slices.ContainsFunc(vector, func(x float32) bool { return x != 0 }) {
		return errNotVector()
	}
	return nil
}

func errNotVector() error {
	return fault.New(fault.InvalidArguments, "a vector is an array of 1 to %d finite numbers that are not all zero, such as [0.12, -0.5]", MaxDimensions)
}

// AppendVector appends the lexical form of a vector to dst.
func AppendVector(dst []byte, vector []float32) []byte {
	dst = append(dst, '[')
	for i, x := range vector {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = strconv.AppendFloat(dst, float64(x), 'g', -1, 32)
	}
	return append(dst, ']')
}
