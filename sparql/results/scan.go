package results

// A byteSet marks the bytes that a format cannot copy as they are.
type byteSet [256]uint8

// controlsAnd returns the set of the C0 controls and some other bytes.
func controlsAnd(others string) *byteSet {
	set := setOf(others)
	for c := range ' ' {
		set[c] = 1
	}
	return set
}

func setOf(members string) *byteSet {
	var set byteSet
	for i := range len(members) {
		set[members[i]] = 1
	}
	return &set
}

// span returns the length of the longest prefix of s that has no member of the set. Most text has
// none, so it branches once in eight bytes.
func (set *byteSet) span(s string) int {
	rest := s
	for len(rest) >= 8 && set[rest[0]]|set[rest[1]]|set[rest[2]]|set[rest[3]]|
		set[rest[4]]|set[rest[5]]|set[rest[6]]|set[rest[7]] == 0 {
		rest = rest[8:]
	}
	for i := range len(rest) {
		if set[rest[i]] != 0 {
			return len(s) - len(rest) + i
		}
	}
	return len(s)
}
