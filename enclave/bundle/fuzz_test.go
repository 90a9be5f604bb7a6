package bundle

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/onticdb/ontic/internal/fault"
)

// FuzzReadParts reads archives as if they were well signed, since a fuzzer cannot forge a signature.
func FuzzReadParts(f *testing.F) {
	_, private, _ := newKeys(f)
	archive := must(os.ReadFile(sample(f, private)))
	f.Add(archive)
	f.Add(archive[:len(archive)/2])
	f.Add(bytes.ReplaceAll(archive, []byte("files/"), []byte("../../")))
	f.Fuzz(func(t *testing.T, archive []byte) {
		var total int64
		_, _ = readParts(bytes.NewReader(archive), func(path string, content io.Reader) error {
			size, err := io.Copy(io.Discard, content)
			if total += size; !filepath.IsLocal(path) || total > int64(len(archive)) {
				t.Fatalf("%q brings an archive of %d bytes to %d", path, len(archive), total)
			}
			return err
		})
	})
}

func FuzzVerify(f *testing.F) {
	_, private, public := newKeys(f)
	path := sample(f, private)
	signed, signature := must(os.ReadFile(path)), must(ReadSignature(path))
	f.Add(signed, signature)
	f.Add(signed[1:], signature)
	f.Add(signed, signature[:len(signature)/2])
	f.Fuzz(func(t *testing.T, archive, signature []byte) {
		_, err := verify(bytes.NewReader(archive), signature, public)
		if (err != nil || !bytes.Equal(archive, signed)) && !fault.Is(err, fault.Untrusted) {
			t.Fatalf("got %v, want a refusal", err)
		}
	})
}
