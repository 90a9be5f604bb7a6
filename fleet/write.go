package fleet

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/onticdb/ontic/internal/durable"
	"github.com/onticdb/ontic/raftstore/peer"
	"github.com/onticdb/ontic/wire"
)

const heading = `# Start each member with: ontic serve --config fleet.yaml --node NAME --data-dir DIR
# A member needs this file, admin.token, certs/ca.crt, and its own certificate and key.
# Only "ontic cluster add" needs certs/ca.key. Any other setting of the server can go here too.
`

// Init writes a fleet file, a certificate authority, the members' certificates and an admin token to
// a folder. It overwrites nothing.
func Init(dir string, members []Member, replicas int) error {
	cluster := Cluster{Certificates: certsFolder, AdminToken: tokenFile, Replicas: replicas, Members: members}
	if err := cluster.Check(); err != nil {
		return err
	}
	for _, name := range []string{File, certsFolder, tokenFile} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s exists: new certificates would cut its cluster off, so choose another folder", filepath.Join(dir, name))
		}
	}
	text, err := encode(map[string]Cluster{"cluster": cluster})
	if err != nil {
		return err
	}
	cluster.Certificates, cluster.AdminToken = filepath.Join(dir, certsFolder), filepath.Join(dir, tokenFile)
	if err := cluster.writeSecrets(); err != nil {
		return err
	}
	return durable.Replace(filepath.Join(dir, File), append([]byte(heading), text...))
}

func (c *Cluster) writeSecrets() error {
	if err := c.WriteCertificates(); err != nil {
		return err
	}
	return durable.Replace(c.AdminToken, []byte(wire.NewSecret()+"\n"))
}

// WriteCertificates makes the cluster's certificate authority, and a certificate for each member.
func (c *Cluster) WriteCertificates() error {
	authority, err := peer.NewAuthority()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(c.Certificates, 0o700); err != nil {
		return err
	}
	err = c.writePair(authorityName, authority)
	for _, m := range c.Members {
		err = errors.Join(err, c.Certify(m.Name))
	}
	return err
}

// Certify gives a member a certificate, unless it has a good one.
func (c *Cluster) Certify(name string) error {
	if _, err := c.Credentials(name); err == nil {
		return nil
	}
	authority, err := c.readPair(authorityName)
	if err != nil {
		return err
	}
	pair, err := peer.Issue(authority, name)
	if err != nil {
		return err
	}
	return c.writePair(name, pair)
}

func (c *Cluster) writePair(name string, pair peer.KeyPair) error {
	return errors.Join(durable.Replace(c.path(name, ".key"), pair.Key), durable.Replace(c.path(name, ".crt"), pair.Certificate))
}

// AddMember puts a member in a fleet file, in place of any of that name. Comments and other settings stay.
// The member is the core's unless an enclave is named.
func AddMember(path, enclave string, member Member) error {
	entry := new(yaml.Node)
	if err := entry.Encode(member); err != nil {
		return err
	}
	return editMembers(path, enclave, member.Name, entry)
}

// RemoveMember takes a member out of a fleet file.
func RemoveMember(path, enclave, name string) error { return editMembers(path, enclave, name) }

func editMembers(path, enclave, drop string, add ...*yaml.Node) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil || len(document.Content) == 0 {
		return errors.Join(fmt.Errorf("%s is not a fleet file", path), err)
	}
	side := document.Content[0]
	if enclave != "" {
		side = valueOf(valueOf(side, enclavesKey), enclave)
	}
	members := valueOf(valueOf(side, "cluster"), "members")
	if members.Kind != yaml.SequenceNode {
		return fmt.Errorf("%s has no list cluster.members", path)
	}
	members.Content = slices.DeleteFunc(members.Content, func(m *yaml.Node) bool { return valueOf(m, "name").Value == drop })
	members.Content = append(members.Content, add...)
	if text, err = encode(&document); err != nil {
		return err
	}
	return durable.Replace(path, text) // running members read it again
}

// valueOf returns an empty node if a mapping lacks the key.
func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return new(yaml.Node)
}

func encode[T any](document T) ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(document), encoder.Close())
	return text.Bytes(), err
}
