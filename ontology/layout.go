package ontology

import (
	"path"
	"slices"
	"strings"
)

// The folders of a package that do not hold its own shapes and vocabulary.
const (
	// DataFolder holds sample data, which is checked but never installed.
	DataFolder = "data"
	// CasesFolder holds test cases and their stand-in services, which are no part of the package's content.
	CasesFolder = "cases"
	// SourcesFolder holds the mapping of each source, as NAME.ttl.
	SourcesFolder   = "sources"
	importsFolder   = "imports"
	questionsFolder = "questions"
	actionsFolder   = "actions"
	policiesFolder  = "policies"
)

// role is what a file is to the package that holds it.
type role int

const (
	ignored role = iota
	manifestRole
	definitions // shapes and vocabulary, if it is RDF
	importable  // the same, if owl:imports names it
	carried     // kept as text
)

// IsManifest reports whether a file of this name makes its folder a package.
func IsManifest(name string) bool {
	return strings.EqualFold(name, ManifestFile) || strings.EqualFold(name, "ontic.yml")
}

// isMiscased reports whether a folder would have a role under its lower-case name. As it is, its
// sample data would be installed for every actor to read, or its contracts passed over.
func isMiscased(folder string) bool {
	lower := strings.ToLower(folder)
	return folder != lower && slices.Contains([]string{DataFolder, importsFolder, questionsFolder, actionsFolder, SourcesFolder}, lower)
}

// roleOf returns the role of a slash-separated path within a package.
func roleOf(name string) role {
	lower := strings.ToLower(name)
	folder, _, nested := strings.Cut(name, "/")
	switch {
	case IsManifest(name):
		return manifestRole
	case nested && (folder == DataFolder || folder == CasesFolder):
		return ignored
	case nested && (folder == questionsFolder || folder == actionsFolder || folder == policiesFolder), path.Ext(lower) == ".rego":
		return carried
	case sourceOf(name) != "":
		return carried
	case nested && folder == importsFolder:
		return importable
	default:
		return definitions
	}
}

// sourceOf returns the name of the source that a file is the mapping of, or "".
func sourceOf(name string) string {
	if folder, file := path.Split(name); folder == SourcesFolder+"/" && strings.EqualFold(path.Ext(file), ".ttl") {
		return strings.TrimSuffix(file, path.Ext(file))
	}
	return ""
}
