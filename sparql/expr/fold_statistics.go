package expr

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/rdf/xsd"
	"github.com/onticdb/ontic/sparql/algebra"
)

// spreads is a variance or a standard deviation, by Welford's method, which stays accurate for large values that
// lie close together. Anything but a number makes its group's result an error.
type spreads struct {
	groupStates[spread]
	function algebra.AggregateFunc
}

type spread struct {
	count, mean float64
	squares     float64 // the sum of the squared distances from the mean
	failed      bool
}

func (s *spreads) addAll(f *feed) {
	for i := 0; i < f.N && s.account.env.err == nil; i++ {
		state, v := s.at(f.group(i)), f.argument.at(i)
		if v == nil || !v.asTyped().Kind().IsNumeric() {
			state.failed = true
			continue
		}
		x, times := v.typed.Float64(), float64(f.times(i))
		distance := x - state.mean
		state.count += times
		state.mean += distance * (times / state.count)
		state.squares += times * distance * (x - state.mean)
	}
}

func (s *spreads) result(group int32, out *value) *value {
	state := s.at(group)
	divisor := state.count
	if s.function == algebra.StdevSample || s.function == algebra.VarianceSample {
		divisor--
	}
	if state.failed || divisor <= 0 {
		return nil
	}
	result := state.squares / divisor
	if s.function == algebra.StdevSample || s.function == algebra.StdevPopulation {
		result = math.Sqrt(result)
	}
	return out.setTyped(xsd.NewDouble(result))
}

// distributions is MEDIAN or MODE, which need every value of a group. An error makes its group's result one.
type distributions struct {
	groupStates[distribution]
	median bool
	// values has, by its sort key, the ID of each and the times that it occurs.
	values  groupRecords
	lastKey []byte
}

type distribution struct {
	count  int64
	failed bool
}

func (d *distributions) addAll(f *feed) {
	env := d.account.env
	for i := 0; i < f.N && env.err == nil; i++ {
		state, v := d.at(f.group(i)), f.argument.at(i)
		if state.failed = state.failed || v == nil || d.median && !v.asTyped().Kind().IsNumeric(); state.failed {
			continue
		}
		env.addTo(&state.count, f.times(i))
		var record [16]byte
		binary.LittleEndian.PutUint64(record[:], uint64(v.asID()))
		binary.LittleEndian.PutUint64(record[8:], uint64(f.times(i)))
		key := sortKeyOf(v)
		d.values.add(env, f.group(i), &key, record[:])
	}
}

func readOccurrence(record []byte) (id graph.ID, times int64) {
	return graph.ID(binary.LittleEndian.Uint64(record)), int64(binary.LittleEndian.Uint64(record[8:]))
}

func (d *distributions) reset(groups int) int {
	d.values.reset()
	return d.groupStates.reset(groups)
}

func (d *distributions) result(group int32, out *value) *value {
	switch state := d.at(group); {
	case state.failed || state.count == 0:
		return nil
	case d.median:
		return out.setTyped(d.medianOf(group, state.count))
	default:
		return idOrError(d.modeOf(group), out)
	}
}

// medianOf gives the mean of the two middle values, which are one for an odd count.
func (d *distributions) medianOf(group int32, count int64) xsd.Value {
	env, sum, seen := d.account.env, xsd.NewInteger(0), int64(0)
	d.values.each(env, group, func(_, record []byte) {
		id, times := readOccurrence(record)
		for _, middle := range [2]int64{(count - 1) / 2, count / 2} {
			if seen <= middle && middle < seen+times {
				sum = xsd.Add(sum, xsd.Parse(env.Term(id)))
			}
		}
		seen += times
	})
	return xsd.Divide(sum, xsd.NewInteger(2))
}

// modeOf gives the least of the most frequent values.
func (d *distributions) modeOf(group int32) (best graph.ID) {
	var current graph.ID
	var most, count int64
	d.values.each(d.account.env, group, func(key, record []byte) {
		id, times := readOccurrence(record)
		if count == 0 || !bytes.Equal(key, d.lastKey) {
			current, count, d.lastKey = id, 0, append(d.lastKey[:0], key...)
		}
		if count += times; count > most {
			best, most = current, count
		}
	})
	return best
}
