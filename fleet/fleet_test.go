package fleet

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/onticdb/ontic/enclave"
)

var (
	n1 = Member{Name: "n1", HTTP: "127.0.0.1:7470", Raft: "127.0.0.1:7471"}
	n2 = Member{Name: "n2", HTTP: "127.0.0.1:7480", Raft: "127.0.0.1:7481"}
	e1 = Member{Name: "e1", HTTP: "127.0.0.1:7490", Raft: "127.0.0.1:7491"}
	e2 = Member{Name: "e2", HTTP: "127.0.0.1:7500", Raft: "127.0.0.1:7501"}

	terms = enclave.Terms{Dataset: "orders", BundleKeys: []string{"core.pub"}, DeltaKeys: []string{"ship.pub"}}
)

// document is the part of a server's settings that this package writes.
type document struct {
	Cluster  *Cluster `yaml:"cluster"`
	Enclaves Enclaves `yaml:"enclaves"`
}

// read returns a fleet file with its paths resolved, as a server takes it.
func read(t *testing.T, path string) (d document) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal([]byte(text(t, path)), &d))
	paths := d.Enclaves.Paths()
	if d.Cluster != nil {
		paths = append(paths, d.Cluster.Paths()...)
	}
	for _, p := range paths {
		*p = filepath.Join(filepath.Dir(path), *p)
	}
	return d
}

func text(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func newFleet(t *testing.T, members ...Member) (path string) {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, Init(dir, members, 0))
	return filepath.Join(dir, File)
}

func TestParseMember(t *testing.T) {
	member, err := ParseMember("db-1=0.0.0.0:7470,[::1]:7471")
	require.NoError(t, err)
	require.Equal(t, Member{Name: "db-1", HTTP: "0.0.0.0:7470", Raft: "[::1]:7471"}, member)

	for input, want := range map[string]string{
		"n1":                       "NAME=HTTP_ADDR,RAFT_ADDR",
		"n1=a:1":                   "NAME=HTTP_ADDR,RAFT_ADDR",
		"../n1=a:1,a:2":            "cannot name a member",
		"CA=a:1,a:2":               "cannot name a member",
		"n1=a,a:2":                 `"a" is not HOST:PORT`,
		"n1=a:1,a:65536":           `"a:65536" is not HOST:PORT`,
		"n1=http://a:1,a:2":        "is not HOST:PORT",
		"n1=a:1,0.0.0.0:2":         "--raft-listen",
		"n1=a:1,a b:2":             "is not HOST:PORT",
		"=127.0.0.1:1,127.0.0.1:2": "cannot name a member",
	} {
		_, err := ParseMember(input)
		require.ErrorContains(t, err, want, input)
	}
}

func TestClusterCheck(t *testing.T) {
	check := func(members ...Member) error { return (&Cluster{Certificates: "certs", Members: members}).Check() }
	require.ErrorContains(t, check(), "not a read replica")
	require.ErrorContains(t, check(Member{Name: "r", HTTP: n1.HTTP, Raft: n1.Raft, ReadReplica: true}), "not a read replica")
	require.ErrorContains(t, check(n1, Member{Name: "N1", HTTP: n2.HTTP, Raft: n2.Raft}), "two members are named N1")
	require.ErrorContains(t, check(n1, Member{Name: "n2", HTTP: n2.HTTP, Raft: n1.HTTP}), "127.0.0.1:7470 is given twice, for n1 and for n2")
	require.NoError(t, check(Member{Name: "a", HTTP: "0.0.0.0:7470", Raft: "a:7471"}, Member{Name: "b", HTTP: "0.0.0.0:7470", Raft: "b:7471"}),
		"each member listens on all of its own addresses")
}

func TestInitWritesAClusterAndOverwritesNothing(t *testing.T) {
	path := newFleet(t, n1, n2)
	cluster := read(t, path).Cluster
	require.Equal(t, []Member{n1, n2}, cluster.Members)
	for _, m := range cluster.Members {
		_, err := cluster.Credentials(m.Name)
		require.NoError(t, err)
	}
	for _, secret := range []string{cluster.AdminToken, cluster.path("ca", ".key"), cluster.path("n1", ".key")} {
		info, err := os.Stat(secret)
		require.NoError(t, err)
		require.Zero(t, info.Mode().Perm()&0o077, "others can read %s", secret)
	}

	token := text(t, cluster.AdminToken)
	require.NoError(t, os.Remove(path))
	require.ErrorContains(t, Init(filepath.Dir(path), []Member{n1}, 0), "choose another folder")
	require.Equal(t, token, text(t, cluster.AdminToken))
}

func TestCertifyReplacesOnlyABadCertificate(t *testing.T) {
	cluster := read(t, newFleet(t, n1, n2)).Cluster
	good := text(t, cluster.path("n1", ".crt"))
	pair, err := cluster.readPair("n1")
	require.NoError(t, err)
	require.NoError(t, cluster.writePair("n2", pair))
	_, err = cluster.Credentials("n2")
	require.ErrorContains(t, err, "n2.crt", "a member has another's certificate")

	for _, name := range []string{"n1", "n2", "n3"} {
		require.NoError(t, cluster.Certify(name))
		_, err := cluster.Credentials(name)
		require.NoError(t, err)
	}
	require.Equal(t, good, text(t, cluster.path("n1", ".crt")))
}

func TestEditsKeepCommentsAndOtherSettings(t *testing.T) {
	const own = "# Agreed with the network team.\nanonymousRead: true\n"
	path := newFleet(t, n1)
	original := text(t, path) + own
	require.NoError(t, os.WriteFile(path, []byte(original), 0o600))

	moved := Member{Name: "n2", HTTP: "127.0.0.2:7480", Raft: "127.0.0.2:7481", ReadReplica: true}
	require.NoError(t, AddMember(path, "", n2))
	require.NoError(t, AddMember(path, "", moved))
	require.Equal(t, []Member{n1, moved}, read(t, path).Cluster.Members)
	require.NoError(t, RemoveMember(path, "", "n2"))
	require.Equal(t, original, text(t, path))

	require.ErrorContains(t, AddMember(path, "absent", e1), "has no list cluster.members")
	require.Equal(t, original, text(t, path))

	require.NoError(t, AddEnclave(path, read(t, path).Cluster, nil, "ship", terms, []Member{e1}))
	require.NoError(t, AddMember(path, "ship", e2))
	require.True(t, strings.HasPrefix(text(t, path), original), text(t, path))
	d := read(t, path)
	require.Equal(t, []Member{e1, e2}, d.Enclaves["ship"].Cluster.Members)
	require.Equal(t, "ship", d.Enclaves.Of("e2"))
	require.Empty(t, d.Enclaves.Of("n1"))
}

func TestAnEnclaveSharesNothingWithAnotherSite(t *testing.T) {
	path := newFleet(t, n1)
	require.NoError(t, AddEnclave(path, read(t, path).Cluster, nil, "ship", terms, []Member{e1}))
	d, before := read(t, path), text(t, path)
	require.NoError(t, d.Enclaves.Check(d.Cluster))

	for _, c := range []struct {
		name   string
		member Member
		want   string
	}{
		{"core", e2, "cannot name an enclave"},
		{"ship", e2, "choose another name"},
		{"yard", Member{Name: "N1", HTTP: e2.HTTP, Raft: e2.Raft}, "shares the member N1 with the core"},
		{"yard", Member{Name: "e2", HTTP: e2.HTTP, Raft: e1.Raft}, "shares the Raft address 127.0.0.1:7491 with enclave ship"},
	} {
		require.ErrorContains(t, AddEnclave(path, d.Cluster, d.Enclaves, c.name, terms, []Member{c.member}), c.want)
		require.Equal(t, before, text(t, path))
		require.NoDirExists(t, filepath.Join(filepath.Dir(path), "yard"))
	}

	copied := []byte(text(t, d.Cluster.path("ca", ".crt")))
	require.NoError(t, os.WriteFile(d.Enclaves["ship"].Cluster.path("ca", ".crt"), copied, 0o600))
	require.ErrorContains(t, d.Enclaves.Check(d.Cluster), "shares a certificate authority with the core")
}
