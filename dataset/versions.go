package dataset

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology"
)

// commitNumberOf returns the number of the commit that installed the version.
func commitNumberOf(v OntologyVersion) uint64 {
	digits, _, _ := strings.Cut(v.Commit, "-")
	number, _ := strconv.ParseUint(digits, 10, 64)
	return number
}

func versionKey(number int) string { return fmt.Sprintf("%s%010d", versionKeys, number) }

// OntologyVersions returns every version, oldest first.
func (d *Dataset) OntologyVersions(ctx context.Context) ([]OntologyVersion, error) {
	view, err := d.view(ctx)
	if err != nil {
		return nil, err
	}
	defer view.Release()
	return scanJSON[OntologyVersion](view.Records, versionKeys)
}

// Ontology returns the package of a version. Number 0 means the installed one.
func (d *Dataset) Ontology(ctx context.Context, number int) (*ontology.Package, OntologyVersion, error) {
	var version OntologyVersion
	view, err := d.view(ctx)
	if err != nil {
		return nil, version, err
	}
	defer view.Release()
	key := installedKey
	if number != 0 {
		key = versionKey(number)
	}
	switch found, err := getJSON(view.Records, key, &version); {
	case err != nil:
		return nil, version, err
	case !found && number == 0:
		return nil, version, d.errNoOntology()
	case !found:
		return nil, version, fault.New(fault.NotFound, "dataset %q has no ontology version %d", d.Name(), number)
	}
	pkg, err := readPackage(view.Records, version)
	return pkg, version, err
}
