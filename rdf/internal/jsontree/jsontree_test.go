package jsontree_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/onticdb/ontic/rdf/internal/jsontree"
)

func TestPlacesInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text, offsets := "[0", []int{1}
	for range 300 {
		text += []string{",", ", ", ",\r\n", "\n,\n\t"}[random.IntN(4)]
		offsets = append(offsets, len(text))
		text += []string{`"é한"`, `{"a": [1, {}]}`, `null`, `"\","`}[random.IntN(4)]
	}
	root, failure := jsontree.Parse("", []byte(text+"]"), 4)
	require.Nil(t, failure)
	items := slices.Collect(root.Items())
	require.Len(t, items, len(offsets))
	for _, i := range slices.Concat(random.Perm(len(items)), []int{9, 8, 7, 6, 5, 4, 5, 6, 7}) {
		lines := strings.Split(text[:offsets[i]], "\n")
		got := items[i].Errorf("")
		require.Equal(t, [2]int{len(lines), utf8.RuneCountInString(lines[len(lines)-1]) + 1}, [2]int{got.Line, got.Column})
	}
}
