package fleet

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/onticdb/ontic/enclave"
	"github.com/onticdb/ontic/internal/durable"
)

// An Enclave is a site across the gap: a cluster of its own, and its terms with the core.
type Enclave struct {
	enclave.Terms `yaml:",inline"`
	Cluster       Cluster `yaml:"cluster"`
}

// Enclaves are those of a fleet, by name.
type Enclaves map[string]*Enclave

// Paths returns the settings that name files, for the caller to resolve against the fleet file.
func (all Enclaves) Paths() (paths []*string) {
	for _, e := range all {
		if e == nil {
			continue
		}
		paths = append(paths, e.Cluster.Paths()...)
		for _, keys := range [][]string{e.BundleKeys, e.DeltaKeys} {
			for i := range keys {
				paths = append(paths, &keys[i])
			}
		}
	}
	return paths
}

// Check reports the first setting that cannot be right, once the paths are resolved. The core is nil
// if it is a lone server. No two groups may share anything by which Raft could span the gap.
func (all Enclaves) Check(core *Cluster) error {
	owners := map[string]string{}
	if core != nil {
		for _, claim := range core.claims() {
			owners[claim.value] = "the core"
		}
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		e := all[name]
		if !namePattern.MatchString(name) || strings.EqualFold(name, enclave.CoreSite) || e == nil {
			return fmt.Errorf("%q cannot name an enclave, or has no settings: use up to 63 letters, digits, '-' and '_', and not %q", name, enclave.CoreSite)
		}
		if err := errors.Join(e.Check(), e.Cluster.Check()); err != nil {
			return fmt.Errorf("enclave %s: %w", name, err)
		}
		for _, claim := range e.Cluster.claims() {
			if owner, taken := owners[claim.value]; taken {
				return fmt.Errorf("enclave %s shares %s with %s: a Raft group cannot span the gap, so each side needs its own", name, claim.what, owner)
			}
			owners[claim.value] = "enclave " + name
		}
	}
	return nil
}

// A claim is something that must be one cluster's alone.
type claim struct{ what, value string }

func (c *Cluster) claims() []claim {
	claims := []claim{{"the certificates in " + c.Certificates, "folder " + filepath.Clean(c.Certificates)}}
	// A site need not hold the other sites' files.
	if authority, err := os.ReadFile(c.path(authorityName, ".crt")); err == nil {
		claims = append(claims, claim{"a certificate authority", "authority " + string(bytes.TrimSpace(authority))})
	}
	if c.AdminToken != "" {
		claims = append(claims, claim{"the admin token " + c.AdminToken, "token " + filepath.Clean(c.AdminToken)})
	}
	for _, m := range c.Members {
		claims = append(claims,
			claim{"the member " + m.Name, "member " + strings.ToLower(m.Name)},
			claim{"the Raft address " + m.Raft, "address " + strings.ToLower(m.Raft)})
	}
	return claims
}

// Of returns the name of the enclave that has a member, or "".
func (all Enclaves) Of(member string) string {
	for name, e := range all {
		if _, err := e.Cluster.Member(member); err == nil {
			return name
		}
	}
	return ""
}

// Terms returns the terms of each enclave.
func (all Enclaves) Terms() map[string]enclave.Terms {
	terms := map[string]enclave.Terms{}
	for name, e := range all {
		terms[name] = e.Terms
	}
	return terms
}

// AddEnclave puts an enclave in a fleet file, which it creates if needed, and writes the enclave's
// certificates and admin token to a folder of its name beside the file. core and others are what the
// file has now, with their paths resolved.
func AddEnclave(path string, core *Cluster, others Enclaves, name string, terms enclave.Terms, members []Member) error {
	dir := filepath.Join(filepath.Dir(path), name)
	written := Enclave{terms, Cluster{Certificates: name + "/" + certsFolder, AdminToken: name + "/" + tokenFile, Members: members}}
	resolved := written
	resolved.Cluster.Certificates, resolved.Cluster.AdminToken = filepath.Join(dir, certsFolder), filepath.Join(dir, tokenFile)
	all := Enclaves{name: &resolved}
	maps.Copy(all, others)
	if err := all.Check(core); err != nil {
		return err
	}
	if _, err := os.Lstat(dir); err == nil || others[name] != nil {
		return fmt.Errorf("the enclave %s or the folder %s exists: choose another name", name, dir)
	}
	text, err := withEnclave(path, name, written)
	if err != nil {
		return err
	}
	if err := resolved.Cluster.writeSecrets(); err != nil {
		return err
	}
	return durable.Replace(path, text)
}

// withEnclave returns the text of a fleet file with one more enclave. Comments and other settings stay.
func withEnclave(path, name string, e Enclave) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	var document, added yaml.Node
	if err := errors.Join(yaml.Unmarshal(text, &document), added.Encode(map[string]Enclaves{enclavesKey: {name: &e}})); err != nil {
		return nil, err
	}
	if len(document.Content) == 0 {
		return encode(&added)
	}
	root := document.Content[0]
	if existing := valueOf(root, enclavesKey); existing.IsZero() {
		root.Content = append(root.Content, added.Content...)
	} else {
		existing.Kind, existing.Tag, existing.Value = yaml.MappingNode, "", ""
		existing.Content = append(existing.Content, valueOf(&added, enclavesKey).Content...)
	}
	return encode(&document)
}

const enclavesKey = "enclaves"
