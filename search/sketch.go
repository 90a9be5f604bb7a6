package search

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// A sketch is the signs of a vector after a fixed random rotation. From it a few bit counts give a
// bound on the cosine, as in RaBitQ (Gao and Long, 2024). Unlike a graph or a clustering, a sketch
// owes nothing to other vectors, so hidden objects cannot change what a caller finds.
const (
	minSketchBits = 256
	// marginDeviations is how many standard deviations of the estimate the bound lies above it.
	marginDeviations = 2.5
	// queryBits is the precision of each of a query's numbers.
	queryBits = 4
)

// A storedVector is a value made ready to compare. The zero one stands for a value without a vector.
type storedVector struct {
	sketch []uint64
	ones   float32 // in the sketch
	scale  float32 // 1 over the sum of the magnitudes, after the rotation
	margin float32
	unit   []float32
	// refused marks a text that the embedder gave no vector.
	refused bool
}

func newStoredVector(vector []float32) *storedVector {
	v := &storedVector{unit: normalised(vector)}
	rotated, sum := rotate(v.unit), 0.0
	v.sketch = make([]uint64, len(rotated)/64)
	for i, x := range rotated {
		positive := ^math.Float32bits(x) >> 31
		v.sketch[i/64] |= uint64(positive) << (i % 64)
		v.ones += float32(positive)
		sum += math.Abs(float64(x))
	}
	size := float64(len(rotated))
	v.scale, v.margin = float32(1/sum), float32(marginDeviations*math.Sqrt(max(0, size/(sum*sum)-1)/(size-1)))
	return v
}

// A queryVector holds its rotated numbers as low + step*level, with the levels in planes of bits.
type queryVector struct {
	planes         [][queryBits]uint64
	low, step, sum float32
	unit           []float32
}

func newQueryVector(vector []float32) *queryVector {
	q := &queryVector{unit: normalised(vector)}
	rotated := rotate(q.unit)
	q.planes, q.low = make([][queryBits]uint64, len(rotated)/64), slices.Min(rotated)
	q.step = max((slices.Max(rotated)-q.low)/(1<<queryBits-1), math.SmallestNonzeroFloat32)
	for i, x := range rotated {
		level := uint64((x-q.low)/q.step + 0.5)
		for plane := range queryBits {
			q.planes[i/64][plane] |= level >> plane & 1 << (i % 64)
		}
		q.sum += q.low + q.step*float32(level)
	}
	return q
}

// bound returns a number that the cosine exceeds for fewer than 1 pair in 100.
func (q *queryVector) bound(v *storedVector) float64 {
	levels, planes := 0, q.planes[:len(v.sketch)]
	for i, signs := range v.sketch {
		p := &planes[i]
		levels += bits.OnesCount64(signs&p[0]) + bits.OnesCount64(signs&p[1])<<1 + bits.OnesCount64(signs&p[2])<<2 + bits.OnesCount64(signs&p[3])<<3
	}
	return float64((2*(q.low*v.ones+q.step*float32(levels))-q.sum)*v.scale + v.margin)
}

func (q *queryVector) cosine(v *storedVector) float64 {
	var s0, s1, s2, s3 float32 // independent sums overlap in the processor
	a, b := q.unit, v.unit
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0, s1, s2, s3 = s0+a[0]*b[0], s1+a[1]*b[1], s2+a[2]*b[2], s3+a[3]*b[3]
	}
	for i := range a {
		s0 += a[i] * b[i]
	}
	return float64(max(-1, min(1, s0+s1+s2+s3)))
}

func normalised(vector []float32) []float32 {
	var squares float64
	for _, x := range vector {
		squares += float64(x) * float64(x)
	}
	unit, scale := make([]float32, len(vector)), 1/math.Sqrt(squares)
	for i, x := range vector {
		unit[i] = float32(float64(x) * scale)
	}
	return unit
}

// rotate pads a vector to a power of two, and thrice flips fixed signs and mixes all its numbers.
func rotate(vector []float32) []float32 {
	rotated := make([]float32, max(minSketchBits, 1<<bits.Len(uint(len(vector)-1))))
	copy(rotated, vector)
	random, scale := rand.NewPCG(1, 2), float32(1/math.Sqrt(float64(len(rotated))))
	for range 3 {
		for part := range slices.Chunk(rotated, 64) {
			flips := random.Uint64()
			for i, x := range part {
				part[i] = math.Float32frombits(math.Float32bits(x*scale) ^ uint32(flips>>i)<<31)
			}
		}
		hadamard(rotated)
	}
	return rotated
}

// hadamard is the fast Walsh-Hadamard transform.
func hadamard(x []float32) {
	for half := 1; half < len(x); half *= 2 {
		for start := 0; start < len(x); start += 2 * half {
			left, right := x[start:start+half], x[start+half:start+2*half]
			for i, a := range left {
				left[i], right[i] = a+right[i], a-right[i]
			}
		}
	}
}
