package api

import (
	"net/url"
	"reflect"
	"testing"
)

// FuzzForm holds the decoder against the standard one, where that accepts the input.
func FuzzForm(f *testing.F) {
	f.Add("query=ASK+%7B%7d&&default&graph=a=b&graph=%E2%82%AC")
	f.Add("a=%;b=%4")
	f.Fuzz(func(t *testing.T, encoded string) {
		fields, err := form(nil).decode([]byte(encoded))
		want, standardErr := url.ParseQuery(encoded)
		if standardErr != nil || len(encoded) > maxFormFields {
			return
		}
		got := url.Values{}
		for _, field := range fields {
			got.Add(field.name, field.value)
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, %v, want %v", got, err, want)
		}
	})
}
