package expr

import (
	"math"
	"slices"
	"strings"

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
}

type distribution struct {
	values []occurrence
	failed bool
}

type occurrence struct {
	id    graph.ID
	times int64
}

func (d *distributions) addAll(f *feed) {
	for i := 0; i < f.N && d.account.env.err == nil; i++ {
		state, v := d.at(f.group(i)), f.argument.at(i)
		if v == nil || d.median && !v.asTyped().Kind().IsNumeric() {
			state.failed = true
			continue
		}
		held := cap(state.values)
		state.values = append(state.values, occurrence{v.asID(), f.times(i)})
		d.account.charge((cap(state.values) - held) * sizeOf[occurrence]())
	}
}

func (d *distributions) keepOnly(group int32) int {
	return d.groupStates.keepOnly(group) + cap(d.at(0).values)*sizeOf[occurrence]()
}

// A rankedValue is an occurrence with its place in the order of ORDER BY.
type rankedValue struct {
	occurrence
	key SortKey
}

func (d *distributions) result(group int32, out *value) *value {
	env, state := d.account.env, d.at(group)
	bytes := len(state.values) * sizeOf[rankedValue]()
	defer func() { env.Release(bytes) }()
	if env.Reserve(bytes) != nil || state.failed || len(state.values) == 0 {
		return nil
	}
	ranked, scratch := make([]rankedValue, len(state.values)), value{env: env}
	for i, o := range state.values {
		ranked[i] = rankedValue{o, sortKeyOf(scratch.setID(o.id))}
		ranked[i].key.text = strings.Clone(ranked[i].key.text)
		if bytes += len(ranked[i].key.text); env.Reserve(len(ranked[i].key.text)) != nil {
			return nil
		}
	}
	slices.SortFunc(ranked, func(a, b rankedValue) int { return a.key.Compare(&b.key) })
	if d.median {
		return medianOf(ranked, out)
	}
	return out.setID(modeOf(ranked))
}

// medianOf gives the mean of the two middle values, which are one for an odd count.
func medianOf(ranked []rankedValue, out *value) *value {
	var total, seen int64
	for i := range ranked {
		out.env.addTo(&total, ranked[i].times)
	}
	sum := xsd.NewInteger(0)
	for i := range ranked {
		for _, middle := range [2]int64{(total - 1) / 2, total / 2} {
			if seen <= middle && middle < seen+ranked[i].times {
				sum = xsd.Add(sum, xsd.Parse(out.env.Term(ranked[i].id)))
			}
		}
		seen += ranked[i].times
	}
	return out.setTyped(xsd.Divide(sum, xsd.NewInteger(2)))
}

// modeOf gives the least of the most frequent values.
func modeOf(ranked []rankedValue) graph.ID {
	var best, run occurrence
	for i := range ranked {
		if i == 0 || ranked[i].key.Compare(&ranked[i-1].key) != 0 {
			run = occurrence{id: ranked[i].id}
		}
		if run.times += ranked[i].times; run.times > best.times {
			best = run
		}
	}
	return best.id
}
