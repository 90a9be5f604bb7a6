package wire

// The headers of the HTTP API.
const (
	// RequestIDHeader is on every response. A request may bring its own, and keeps it when forwarded.
	RequestIDHeader = "X-Request-Id"
	// CommitHeader has the ID of the commit that an answer reflects.
	CommitHeader = "Ontic-Commit"
	// CountHeader has the number of commits in a page of the feed.
	CountHeader = "Ontic-Commit-Count"
	// ConsistencyHeader and MinCommitHeader say how recent a read must be. Parameters of the same
	// meaning count first.
	ConsistencyHeader = "Ontic-Consistency"
	MinCommitHeader   = "Ontic-Min-Commit"
	// AuthorityHeader is "local" on every answer from an enclave.
	AuthorityHeader = "Ontic-Authority"
	// SignatureHeader carries an archive's .minisig file, in base64.
	SignatureHeader = "Ontic-Signature"
)

// The media types of SPARQL requests, the change feed, an encoded ontology package, and a bundle or delta.
const (
	QueryType   = "application/sparql-query"
	UpdateType  = "application/sparql-update"
	PatchType   = "application/rdf-patch"
	PackageType = "application/vnd.ontic.package"
	ArchiveType = "application/x-tar"
)

// MostListedErrors is the most syntax errors that a load can ask to have listed.
const MostListedErrors = 10_000
