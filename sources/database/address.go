// Package database reads the tables of PostgreSQL, MySQL, MariaDB and SQLite as rows of RDF lexical forms.
//
// [Parse] checks a URL, and [Address.Snapshot] opens one read-only transaction in which any number of
// tables and queries are read, one at a time. Errors are [fault.Error]s that never hold a password:
// NotFound for a missing table or column, Unavailable for a database that cannot be reached, and
// InvalidArguments for a statement that it refuses.
package database

import (
	"net/url"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
)

// A System is a kind of database.
type System string

// The systems, by their URL schemes. MySQL includes MariaDB.
const (
	PostgreSQL System = "postgres"
	MySQL      System = "mysql"
	SQLite     System = "sqlite"
)

// An Address says where a database is. It prints without its password.
type Address struct {
	System System
	// Path is that of a SQLite file.
	Path string
	url  *url.URL
}

// Parse reads postgres://…, mysql://… or sqlite:PATH. It connects to nothing.
func Parse(text string) (Address, error) {
	scheme, rest, _ := strings.Cut(text, ":")
	var system System
	switch strings.ToLower(scheme) {
	case "postgres", "postgresql":
		system = PostgreSQL
	case "mysql", "mariadb":
		system = MySQL
	case "sqlite":
		if path := strings.TrimPrefix(rest, "//"); path != "" {
			return Address{System: SQLite, Path: path}, nil
		}
	}
	if system == "" || !strings.HasPrefix(rest, "//") {
		return Address{}, fault.New(fault.InvalidArguments,
			"a database's URL is postgres://USER@HOST/NAME, mysql://USER@HOST/NAME or sqlite:PATH")
	}
	// The parser's own error quotes the URL. An @ past the host means that a password was cut short, and
	// that its pieces would be shown as a port or a database's name.
	parsed, err := url.Parse(string(system) + ":" + rest)
	if err != nil || parsed.Fragment != "" || strings.Contains(parsed.EscapedPath(), "@") ||
		parsed.Path == "" && strings.Contains(parsed.RawQuery, "@") {
		return Address{}, fault.New(fault.InvalidArguments,
			"the database's URL is malformed; in a password, write / ? # %% and space as %%2F %%3F %%23 %%25 and %%20")
	}
	return Address{System: system, url: parsed}, nil
}

// String returns the URL without its user, password and parameters.
func (a Address) String() string {
	if a.url == nil {
		return string(a.System) + ":" + a.Path
	}
	return string(a.System) + "://" + a.url.Host + a.url.Path
}

func (a Address) unreachable(err error) error {
	return fault.New(fault.Unavailable, "cannot read %s: %v", a, err)
}
