package ontology

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// ManifestFile is the name of a package's manifest.
const ManifestFile = "ontic.yaml"

// Mode says what becomes of a commit that adds a violation.
type Mode string

// The modes.
const (
	Enforce Mode = "enforce" // it is refused
	Report  Mode = "report"  // it is admitted, and the violation is tracked
)

// Manifest names a package and sets its options.
type Manifest struct {
	Name        string `json:"name" yaml:"name"`
	Version     string `json:"version" yaml:"version"`
	Description string `json:"description,omitempty" yaml:"description"`
	Mode        Mode   `json:"mode" yaml:"mode"`
	// Rules turns on SHACL rules, and RDFS inference from the class and property hierarchies.
	Rules bool `json:"rules" yaml:"rules"`
	RDFS  bool `json:"rdfs" yaml:"rdfs"`
}

// manifestDocument adds what matters only while a folder is read.
type manifestDocument struct {
	Manifest `yaml:",inline"`
	// Imports are more files and folders in which to look for what owl:imports names.
	Imports []string `yaml:"imports"`
}

var unknownKey = regexp.MustCompile(`field (.*) not found in type .*`)

func parseManifest(text string) (manifestDocument, error) {
	document := manifestDocument{Manifest: Manifest{Mode: Enforce}}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	err := decoder.Decode(&document)
	if mismatch, ok := errors.AsType[*yaml.TypeError](err); ok {
		return document, errors.New(unknownKey.ReplaceAllString(strings.Join(mismatch.Errors, "\n"),
			`unknown key "$1": the keys are name, version, description, mode, rules, rdfs and imports`))
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return document, err
	}
	if !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF) {
		return document, errors.New("a manifest is one YAML document")
	}
	return document, document.check()
}

func (m *Manifest) check() error {
	const maxLabelBytes = 200
	for _, label := range []string{m.Name, m.Version} {
		if len(label) > maxLabelBytes || strings.ContainsFunc(label, unicode.IsControl) {
			return fmt.Errorf("the name and the version must each be one line of at most %d bytes", maxLabelBytes)
		}
	}
	if m.Mode != Enforce && m.Mode != Report {
		return fmt.Errorf("the mode is %q, but must be %s or %s", m.Mode, Enforce, Report)
	}
	return nil
}
