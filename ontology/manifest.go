package ontology

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/onticdb/ontic/internal/strictyaml"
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
	// OWL turns on OWL 2 RL, which includes RDFS.
	OWL bool `json:"owl,omitempty" yaml:"owl"`
	// IgnoreUnknownTerms makes a misspelt SHACL term a warning, for shapes that others publish.
	IgnoreUnknownTerms bool `json:"ignoreUnknownTerms,omitempty" yaml:"ignoreUnknownTerms"`
}

// manifestDocument adds what matters only while a folder is read.
type manifestDocument struct {
	Manifest `yaml:",inline"`
	// Imports are more files and folders in which to look for what owl:imports names.
	Imports []string `yaml:"imports"`
	// Contexts names, for the URL of a JSON-LD context, the package's file that holds a copy.
	Contexts map[string]string `yaml:"contexts"`
}

func parseManifest(text string) (manifestDocument, error) {
	document := manifestDocument{Manifest: Manifest{Mode: Enforce}}
	if err := strictyaml.Decode(text, &document); err != nil {
		return document, err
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
