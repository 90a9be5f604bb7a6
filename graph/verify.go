package graph

import (
	"os"

	"github.com/onticdb/ontic/graph/internal/mapped"
)

// VerifyFile checks one of the files that a manifest names against its checksum.
func VerifyFile(file *os.File) error { return mapped.Verify(file) }
