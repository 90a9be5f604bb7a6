package bundle

import (
	"archive/tar"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"aead.dev/minisign"

	"github.com/onticdb/ontic/internal/fault"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readKeys(prefix string) (PrivateKey, []PublicKey) {
	return must(ReadPrivateKey(prefix+".key", nil)), must(ReadPublicKeys([]string{prefix + ".pub"}))
}

func newKeys(t testing.TB) (prefix string, _ PrivateKey, _ []PublicKey) {
	prefix = filepath.Join(t.TempDir(), "core")
	must(GenerateKey(prefix, ""))
	private, public := readKeys(prefix)
	return prefix, private, public
}

func sample(t testing.TB, key PrivateKey) string {
	path := filepath.Join(t.TempDir(), "bundle")
	check(t, Create(path, key, &Manifest{Kind: Bundle}, func(w *Writer) error {
		return w.AddStream("files/모델/weights.bin", strings.NewReader("weights"))
	}))
	return path
}

func acceptAny(*Verified) error { return nil }

func TestMinisignAgreesBothWays(t *testing.T) {
	if _, err := exec.LookPath("minisign"); err != nil && os.Getenv("CI") == "true" {
		t.Fatal("minisign is not installed")
	} else if err != nil {
		t.Skip("minisign is not installed (Debian: apt-get install minisign)")
	}
	run := func(args ...string) {
		t.Helper()
		if output, err := exec.CommandContext(t.Context(), "minisign", args...).CombinedOutput(); err != nil {
			t.Fatalf("minisign %v: %v\n%s", args, err, output)
		}
	}
	ours, _, _ := newKeys(t)
	theirs := filepath.Join(t.TempDir(), "theirs")
	run("-G", "-W", "-s", theirs+".key", "-p", theirs+".pub")
	for _, prefix := range []string{ours, theirs} {
		private, public := readKeys(prefix)
		path := sample(t, private)
		run("-V", "-H", "-p", prefix+".pub", "-m", path)
		check(t, os.Remove(path+SignatureSuffix))
		run("-S", "-s", prefix+".key", "-m", path, "-t", "signed by minisign")
		must(Verify(path, public))
	}
}

func TestEveryChangeIsRefused(t *testing.T) {
	_, private, public := newKeys(t)
	_, _, others := newKeys(t)
	path := sample(t, private)
	archive, signature := must(os.ReadFile(path)), must(ReadSignature(path))
	refused := func(what string, archive, signature []byte, trusted []PublicKey) {
		if _, err := verify(bytes.NewReader(archive), signature, trusted); !fault.Is(err, fault.Untrusted) {
			t.Errorf("%s: %v", what, err)
		}
	}
	for i := 0; i < len(archive); i += 53 {
		changed := bytes.Clone(archive)
		changed[i] ^= 1
		refused("a flipped bit", changed, signature, public)
		refused("a cut", archive[:i], signature, public)
	}
	refused("an added byte", append(bytes.Clone(archive), 0), signature, public)
	refused("another key", archive, signature, others)
	refused("no signature", archive, nil, public)
	refused("a changed comment", archive, bytes.Replace(signature, []byte("timestamp"), []byte("timestump"), 1), public)
	must(verify(bytes.NewReader(archive), signature, append(others, public...)))
}

func TestAKeyWithAnothersIDDoesNotShutItOut(t *testing.T) {
	_, private, public := newKeys(t)
	_, _, others := newKeys(t)
	const algorithmAndID = 10
	decode := func(key PublicKey) []byte { return must(base64.StdEncoding.DecodeString(key.String())) }
	var twin PublicKey
	forged := slices.Concat(decode(public[0])[:algorithmAndID], decode(others[0])[algorithmAndID:])
	check(t, twin.UnmarshalText(base64.StdEncoding.AppendEncode(nil, forged)))
	if v := must(Verify(sample(t, private), []PublicKey{twin, public[0]})); v.SignedBy(twin) || !v.SignedBy(public[0]) {
		t.Error("the wrong key is given as the signer")
	}
}

func TestASignatureDoesNotExcuseTheContent(t *testing.T) {
	_, private, public := newKeys(t)
	for name, c := range map[string]struct {
		headers []tar.Header
		hash    string
		want    string
	}{
		"parent":    {headers: []tar.Header{{Name: "files/../../../out"}}, want: "could leave"},
		"absolute":  {headers: []tar.Header{{Name: filepath.Join(t.TempDir(), "out")}}, want: "could leave"},
		"backslash": {headers: []tar.Header{{Name: `..\out`}}, want: "could leave"},
		"link":      {headers: []tar.Header{{Name: "files", Typeflag: tar.TypeSymlink, Linkname: ".."}}, want: "not a plain file"},
		"twice":     {headers: []tar.Header{{Name: "a"}, {Name: "A"}}, want: "twice"},
		"file":      {headers: []tar.Header{{Name: "a"}, {Name: "a/b/c"}}, want: "a file and a folder"},
		"folder":    {headers: []tar.Header{{Name: "a/b/c"}, {Name: "a/b"}}, want: "a file and a folder"},
		"hash":      {headers: []tar.Header{{Name: "a"}}, hash: "0", want: "do not match"},
	} {
		var archive bytes.Buffer
		w, m := tar.NewWriter(&archive), Manifest{Format: format}
		for _, header := range c.headers {
			check(t, w.WriteHeader(&header))
			part := newDigest().part(header.Name)
			part.Hash += c.hash
			m.Parts = append(m.Parts, part)
		}
		text := must(json.Marshal(m))
		check(t, w.WriteHeader(&tar.Header{Name: manifestPath, Size: int64(len(text))}))
		must(w.Write(text))
		check(t, w.Close())
		signed := minisign.NewReader(bytes.NewReader(archive.Bytes()))
		must(io.Copy(io.Discard, signed))
		folder := t.TempDir()
		_, err := Receive(folder, &archive, signed.Sign(private), public, acceptAny)
		if !fault.Is(err, fault.Untrusted) || !strings.Contains(err.Error(), c.want) || len(must(os.ReadDir(folder))) != 1 {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAFolderIsCheckedFileByFile(t *testing.T) {
	_, private, public := newKeys(t)
	path := sample(t, private)
	const weights = "files/모델/weights.bin"
	for name, change := range map[string]func(*Folder) error{
		"changed": func(f *Folder) error { return os.WriteFile(f.Part(weights), []byte("weighty"), 0o600) },
		"missing": func(f *Folder) error { return os.Remove(f.Part(weights)) },
		"added":   func(f *Folder) error { return os.WriteFile(f.Part("files/more"), nil, 0o600) },
		"archive": func(f *Folder) error { return os.Truncate(f.Archive(), 1024) },
	} {
		f := must(Receive(t.TempDir(), bytes.NewReader(must(os.ReadFile(path))), must(ReadSignature(path)), public, acceptAny))
		must(OpenFolder(f.Path, public))
		check(t, change(f))
		if _, err := OpenFolder(f.Path, public); !fault.Is(err, fault.Untrusted) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestLargePartsAreStreamed(t *testing.T) {
	const size = 64 << 20
	_, private, public := newKeys(t)
	weights := must(os.Create(filepath.Join(t.TempDir(), "weights")))
	defer weights.Close()
	check(t, weights.Truncate(size))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	path := filepath.Join(t.TempDir(), "bundle")
	check(t, Create(path, private, &Manifest{Kind: Bundle}, func(w *Writer) error { return w.Add("weights", size, weights) }))
	archive := must(os.Open(path))
	defer archive.Close()
	f := must(Receive(t.TempDir(), archive, must(ReadSignature(path)), public, acceptAny))
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > size/8 || must(os.Stat(f.Part("weights"))).Size() != size {
		t.Errorf("allocated %d bytes", allocated)
	}
}

func TestKeysAreNeverOverwritten(t *testing.T) {
	prefix, private, _ := newKeys(t)
	if _, err := GenerateKey(prefix, ""); err == nil {
		t.Error("a second key was written")
	}
	if kept, _ := readKeys(prefix); !kept.Equal(private) {
		t.Error("the key changed")
	}
}

func TestASignedManifestHasOneReading(t *testing.T) {
	_, private, public := newKeys(t)
	for manifest, want := range map[string]string{
		`{"format": 1, "enclave": "north", "enclave": ""}`: `the key "enclave" is repeated`,
		`{"format": 1, "enclave": "north", "ENCLAVE": ""}`: `unknown field "ENCLAVE"`,
		`{"format": 3, "later": true}`:                     "its format is 3",
	} {
		var archive bytes.Buffer
		w := tar.NewWriter(&archive)
		check(t, w.WriteHeader(&tar.Header{Name: manifestPath, Size: int64(len(manifest))}))
		must(io.WriteString(w, manifest))
		check(t, w.Close())
		signed := minisign.NewReader(bytes.NewReader(archive.Bytes()))
		must(io.Copy(io.Discard, signed))
		_, err := Receive(t.TempDir(), &archive, signed.Sign(private), public, acceptAny)
		if !fault.Is(err, fault.Untrusted) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", manifest, err)
		}
	}
}
