package actions

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/onticdb/ontic/dataset"
	"github.com/onticdb/ontic/graph"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/ontology/contracts"
	"github.com/onticdb/ontic/policy"
	"github.com/onticdb/ontic/rdf"
	"github.com/onticdb/ontic/rdf/rdfio"
)

// The keys of control records, and the prefixes of their families.
const (
	ledgerKey   = "ledger"
	controlsKey = "controls"
	signingKey  = "signing-key"
	requestKeys = "request/" // by number
	eventKeys   = "event/"   // by sequence number
	probeKeys   = "probe/"   // by actor and object
	// These hold the number of a request.
	idempotencyKeys = "key/"        // by actor and idempotency key
	objectKeys      = "object/"     // by affected object, then number
	expiryKeys      = "expiry/"     // by deadline of approval, then number
	escalationKeys  = "escalation/" // by time of escalation, then number
	waitingKeys     = "waiting/"    // by digest of what a waiting request asks for
	commitKeys      = "commit/"     // by number of the commit
)

// A record is a request as it is stored. Its Diff, Evidence and Versions are made for each reader.
type record struct {
	Request
	Number uint64 `json:"number"`
	// Saves counts the changes that were logged. It is the version of the request as an object.
	Saves uint64 `json:"saves"`
	// Fingerprint tells a repeat of the proposal from another with the same key.
	Fingerprint string `json:"fingerprint"`
	// Refused says that the proposal was answered with Error.
	Refused      bool              `json:"refused,omitempty"`
	Requester    policy.Actor      `json:"requester"`
	AgentVersion string            `json:"agentVersion,omitempty"`
	Confidence   float64           `json:"confidence"`
	ModelHash    string            `json:"modelHash"`
	Stage        Stage             `json:"stage"`
	Context      contracts.Context `json:"context,omitempty"`
	Shown        []string          `json:"shown,omitempty"` // the columns of Context that are evidence
	GovernedBy   json.RawMessage   `json:"governedBy,omitempty"`
	// Incarnation tells the target from other objects that have had its ID.
	Incarnation uint32 `json:"incarnation,omitempty"`
	// Objects are the target and then the others that change.
	Objects   []affected  `json:"objects"`
	Removed   []savedQuad `json:"removed,omitempty"`
	Added     []savedQuad `json:"added,omitempty"`
	Waiting   *waiting    `json:"waiting,omitempty"`
	Execution *execution  `json:"execution,omitempty"`

	// drafted is the state after the change, within the transaction that has just drafted it.
	drafted *graph.Snapshot
	// storedState is the state in which the ledger counts the request.
	storedState State
}

type affected struct {
	Node   savedTerm `json:"node"`
	Before uint64    `json:"before,omitempty"`
	After  uint64    `json:"after,omitempty"`
}

// A savedTerm is stored in N-Triples syntax.
type savedTerm rdf.Term

func (t savedTerm) MarshalText() ([]byte, error) {
	if rdf.Term(t).IsZero() {
		return nil, nil
	}
	return rdf.Term(t).Append(nil), nil
}

func (t *savedTerm) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return nil
	}
	term, err := rdfio.ParseTerm(string(text))
	*t = savedTerm(term)
	return err
}

type savedQuad [4]savedTerm

func saveQuads(quads []rdf.Quad) []savedQuad {
	saved := make([]savedQuad, len(quads))
	for i, q := range quads {
		saved[i] = savedQuad{savedTerm(q.S), savedTerm(q.P), savedTerm(q.O), savedTerm(q.G)}
	}
	return saved
}

func loadQuads(saved []savedQuad) []rdf.Quad {
	quads := make([]rdf.Quad, len(saved))
	for i, q := range saved {
		quads[i] = rdf.Quad{S: rdf.Term(q[0]), P: rdf.Term(q[1]), O: rdf.Term(q[2]), G: rdf.Term(q[3])}
	}
	return quads
}

func (r *record) target() rdf.Term { return rdf.Term(r.Objects[0].Node) }

// newID returns an ID that no other dataset will have, since outside services key on it.
func newID(number uint64, secret string) string {
	return "req-" + strconv.FormatUint(number, 10) + "-" + secret
}

// newSecret returns the part of a request's ID that cannot be guessed.
func newSecret() string {
	const randomLetters = 13 // 65 bits
	return strings.ToLower(rand.Text()[:randomLetters])
}

var idPattern = regexp.MustCompile(`^req-[1-9][0-9]{0,19}-[a-z2-7]{13}$`)

// IsRequestID reports whether a text has the form of a request's ID.
func IsRequestID(text string) bool { return idPattern.MatchString(text) }

func numbered(prefix string, n uint64) string { return fmt.Sprintf("%s%016x", prefix, n) }

func objectPrefix(node rdf.Term) string { return objectKeys + shortDigest(node.Key()) }

// deadlineKey is that of a request in an index by time.
func (r *record) deadlineKey(prefix string, due time.Time) string {
	return numbered(numbered(prefix, uint64(due.UnixMicro())), r.Number)
}

func deadlineOf(prefix, key string) time.Time {
	micros, _ := strconv.ParseInt(key[len(prefix):][:len(numbered("", 0))], 16, 64) // deadlineKey wrote it.
	return time.UnixMicro(micros)
}

// A ledger counts a dataset's requests and audit events.
type ledger struct {
	Requests uint64 `json:"requests"`
	Events   uint64 `json:"events"`
	Hash     string `json:"hash"` // of the last event
	// Erased is the last event whose arguments are erased, as are those of all before it.
	Erased uint64 `json:"erased,omitempty"`
	// Denied is the Unix time of the last denial. While it is old, nobody can be probing.
	Denied int64 `json:"denied,omitempty"`
	// Released is the Unix time at which a reservation last ended, until they have been tidied.
	Released int64 `json:"released,omitempty"`
	// Checked is an ontology version under which every waiting request can be approved as it was made.
	Checked int `json:"checked,omitempty"`
	// States counts the requests up to the number Counted, by their state.
	States  [len(states)]uint64 `json:"states"`
	Counted uint64              `json:"counted"`
}

// A storedLedger is a ledger with its record. The last one that was stored is kept, since the next
// transaction nearly always begins with it, and decoding it would take a twentieth of that one's turn.
type storedLedger struct {
	ledger ledger
	record []byte
}

func (t *txn) loadLedger() error {
	record, err := t.Get(ledgerKey)
	if last := t.service.lastLedger.Load(); err == nil && last != nil && bytes.Equal(last.record, record) {
		t.ledger = last.ledger
		return nil
	}
	_, err = t.load(ledgerKey, &t.ledger)
	return err
}

func (t *txn) storeLedger() error {
	record, err := json.Marshal(t.ledger)
	t.Put(ledgerKey, record)
	t.service.lastLedger.Store(&storedLedger{t.ledger, record})
	return err
}

// A txn is a transaction on the state of a dataset's actions.
type txn struct {
	*dataset.Tx
	dataset.Governance
	Session
	ledger       ledger
	cachedReader *requestReader // made on first use
}

func (t *txn) load(key string, value any) (found bool, err error) {
	data, err := t.Get(key)
	if err != nil || data == nil {
		return false, err
	}
	if err := json.Unmarshal(data, value); err != nil {
		return false, fmt.Errorf("the control record %q is damaged: %w", key, err)
	}
	return true, nil
}

func (t *txn) store(key string, value any) error {
	data, err := json.Marshal(value)
	t.Put(key, data)
	return err
}

func (t *txn) index(key string, r *record) { t.Put(key, strconv.AppendUint(nil, r.Number, 10)) }

func (t *txn) recordAt(number uint64) (*record, error) {
	r := new(record)
	found, err := t.load(numbered(requestKeys, number), r)
	if err == nil && !found {
		err = fmt.Errorf("the record of request number %d is missing", number)
	}
	r.storedState = r.State
	return r, err
}

func numberOf(id string) uint64 {
	digits, _, _ := strings.Cut(strings.TrimPrefix(id, "req-"), "-")
	number, _ := strconv.ParseUint(digits, 10, 64) // no request has the number 0
	return number
}

func (t *txn) record(id string) (*record, error) {
	if number := numberOf(id); number >= 1 && number <= t.ledger.Requests {
		if r, err := t.recordAt(number); err != nil || r.ID == id {
			return r, err
		}
	}
	return nil, errNoRequest(id)
}

func errNoRequest(id string) error {
	return fault.New(fault.NotFound, "there is no request %q", rdf.Excerpt(id))
}

// save stores a request, and logs what has just happened to it.
func (t *txn) save(r *record, kind Kind) error {
	if err := t.put(r); err != nil {
		return err
	}
	return t.log(t.eventOf(r, kind), argumentsOf(r))
}

// put stores a request whose change is about to be logged.
func (t *txn) put(r *record) error {
	t.ledger.count(r)
	r.Updated, r.Saves, r.storedState = t.Time(), r.Saves+1, r.State
	return t.store(numbered(requestKeys, r.Number), r)
}
