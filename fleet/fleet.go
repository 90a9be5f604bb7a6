// Package fleet is the file that describes a cluster to its members, and the certificates beside it.
package fleet

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/raftstore/peer"
	"github.com/onticdb/ontic/wire"
)

// File is the name of the fleet file that [Init] writes.
const File = "fleet.yaml"

const (
	authorityName = "ca"
	tokenFile     = "admin.token"
	certsFolder   = "certs"
)

var (
	namePattern = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9_-]{0,61}[A-Za-z0-9])?$`)
	hostPattern = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9._-]*$`)
)

// A Cluster is one group of members, which share their Raft shards.
type Cluster struct {
	// Certificates is the folder with ca.crt, and NAME.crt and NAME.key for each member.
	Certificates string `yaml:"certificates"`
	// AdminToken is the file with the secret of the cluster's admin token.
	AdminToken string `yaml:"adminToken,omitempty"`
	// Replicas is the number of voters for each dataset. Zero means every voter, up to five.
	Replicas int      `yaml:"replicas,omitempty"`
	Members  []Member `yaml:"members"`
}

// A Member is one server.
type Member struct {
	Name        string `yaml:"name"`
	HTTP        string `yaml:"http"`
	Raft        string `yaml:"raft"`
	ReadReplica bool   `yaml:"readReplica,omitempty"`
}

// ParseMember reads NAME=HTTP_ADDR,RAFT_ADDR.
func ParseMember(text string) (Member, error) {
	name, addresses, _ := strings.Cut(text, "=")
	http, raft, ok := strings.Cut(addresses, ",")
	if !ok {
		return Member{}, fmt.Errorf("a member is NAME=HTTP_ADDR,RAFT_ADDR, such as n1=10.0.0.1:7470,10.0.0.1:7471, not %q", text)
	}
	m := Member{Name: name, HTTP: http, Raft: raft}
	return m, m.Check()
}

// Check reports a name or an address that cannot be right.
func (m Member) Check() error {
	if !namePattern.MatchString(m.Name) || strings.EqualFold(m.Name, authorityName) {
		return fmt.Errorf("%q cannot name a member: use up to 63 letters, digits, '-' and '_', and not %q", m.Name, authorityName)
	}
	for _, address := range []string{m.HTTP, m.Raft} {
		host, port, err := net.SplitHostPort(address)
		number, _ := strconv.Atoi(port)
		ip, notIP := netip.ParseAddr(host)
		if err != nil || number < 1 || number > 65535 || notIP != nil && !hostPattern.MatchString(host) {
			return fmt.Errorf("member %s: %q is not HOST:PORT", m.Name, address)
		}
		if address == m.Raft && ip.IsUnspecified() {
			return fmt.Errorf("member %s: the others cannot reach %s; give its own address, and start it with --raft-listen", m.Name, address)
		}
	}
	return nil
}

// Check reports the first setting that cannot be right.
func (c *Cluster) Check() error {
	switch {
	case c.Certificates == "":
		return errors.New("the cluster needs its folder of certificates")
	case c.Replicas < 0:
		return errors.New("replicas cannot be negative")
	case !slices.ContainsFunc(c.Members, func(m Member) bool { return !m.ReadReplica }):
		return errors.New("the cluster needs a member that is not a read replica")
	}
	names, owners := map[string]bool{}, map[string]string{}
	for _, m := range c.Members {
		if err := m.Check(); err != nil {
			return err
		}
		if names[strings.ToLower(m.Name)] {
			return fmt.Errorf("two members are named %s", m.Name)
		}
		names[strings.ToLower(m.Name)] = true
		for _, address := range []string{m.HTTP, m.Raft} {
			everywhere := strings.HasPrefix(address, "0.0.0.0:") || strings.HasPrefix(address, "[::]:")
			if owner := owners[address]; owner != "" && !everywhere {
				return fmt.Errorf("the address %s is given twice, for %s and for %s", address, owner, m.Name)
			}
			owners[address] = m.Name
		}
	}
	return nil
}

// Paths returns the settings that name files, for the caller to resolve against the fleet file.
func (c *Cluster) Paths() []*string { return []*string{&c.Certificates, &c.AdminToken} }

// Member returns the member with a name.
func (c *Cluster) Member(name string) (Member, error) {
	var names []string
	for _, m := range c.Members {
		if m.Name == name {
			return m, nil
		}
		names = append(names, m.Name)
	}
	return Member{}, fmt.Errorf("there is no member %q; the members are %s", name, strings.Join(names, ", "))
}

// Roster returns the members as the catalog takes them.
func (c *Cluster) Roster() []wire.Member {
	roster := make([]wire.Member, len(c.Members))
	for i, m := range c.Members {
		roster[i] = wire.Member(m)
	}
	return roster
}

// Credentials reads a member's certificate and key.
func (c *Cluster) Credentials(name string) (peer.Credentials, error) {
	authorities, err := os.ReadFile(c.path(authorityName, ".crt"))
	if err != nil {
		return peer.Credentials{}, err
	}
	pair, err := c.readPair(name)
	if err != nil {
		return peer.Credentials{}, err
	}
	credentials, err := peer.NewCredentials(name, authorities, pair)
	if err != nil {
		return credentials, fmt.Errorf("%s: %w", c.path(name, ".crt"), err)
	}
	return credentials, nil
}

func (c *Cluster) path(name, extension string) string {
	return filepath.Join(c.Certificates, name+extension)
}

func (c *Cluster) readPair(name string) (peer.KeyPair, error) {
	certificate, certificateErr := os.ReadFile(c.path(name, ".crt"))
	key, keyErr := os.ReadFile(c.path(name, ".key"))
	return peer.KeyPair{Certificate: certificate, Key: key}, errors.Join(certificateErr, keyErr)
}
