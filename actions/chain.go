package actions

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/onticdb/ontic/internal/fault"
)

const maxLineBytes = 16 << 20

func signedText(h *Head) []byte {
	return fmt.Appendf(nil, "ontic audit head\n%q\n%q\n%d\n%q\n%d\n", h.Dataset, h.Authority, h.Events, h.Hash, h.Time.UnixMicro())
}

// AuditHead signs the present end of the chain.
func (s Session) AuditHead(ctx context.Context) (Head, error) {
	return commit(ctx, s, func(t *txn) (Head, error) {
		key, err := t.auditKey()
		if err != nil {
			return Head{}, err
		}
		head := Head{
			Dataset: t.dataset.Name(), Authority: t.service.config.Authority, Events: t.ledger.Events, Hash: t.ledger.Hash,
			Time: t.Time(), PublicKey: ed25519.PublicKey(key[ed25519.SeedSize:]),
		}
		head.Signature = ed25519.Sign(key, signedText(&head))
		return head, nil
	})
}

func (t *txn) auditKey() (ed25519.PrivateKey, error) {
	if key := t.service.config.AuditKey; key != nil {
		return key, nil
	}
	key, err := t.Get(signingKey)
	if err == nil && key == nil {
		_, key, err = ed25519.GenerateKey(nil)
		t.Put(signingKey, key)
	}
	return bytes.Clone(key), err
}

// A chainVerifier checks entries in order against the count and the hash that they should reach.
type chainVerifier struct {
	Verification
	wanted     uint64
	wantedHash string
	hash       string
	// lastErased is the last event found without its arguments. An erasure event must cover it.
	lastErased, erasedThrough uint64
}

func (c *chainVerifier) add(entry *Entry) (problem string) {
	sequence := c.Events + 1
	switch event, err := entry.Decode(); {
	case err != nil || hashOf(compact(entry.Event)) != entry.Hash:
		return fmt.Sprintf("event %d does not have its hash", sequence)
	case event.Sequence != sequence:
		return fmt.Sprintf("event %d is missing: event %d is in its place", sequence, event.Sequence)
	case event.Previous != c.hash:
		return fmt.Sprintf("event %d does not follow from the one before", sequence)
	case sequence == c.wanted && entry.Hash != c.wantedHash:
		return fmt.Sprintf("event %d is not the one that the head names", sequence)
	case entry.Arguments != nil && hashOf(compact(entry.Arguments)) != event.ArgumentsHash:
		return fmt.Sprintf("the arguments of event %d do not have their hash", sequence)
	case entry.Arguments == nil && event.ArgumentsHash != "":
		c.Erased, c.lastErased = c.Erased+1, sequence
	case sequence <= c.wanted: // Anyone could append an erasure after the head.
		c.erasedThrough = max(c.erasedThrough, event.ErasedThrough)
	}
	c.Events, c.hash = sequence, entry.Hash
	return ""
}

func (c *chainVerifier) verdict() Verification {
	switch {
	case c.Problem != "":
	case c.Events < c.wanted:
		c.Problem = fmt.Sprintf("the chain ends at event %d, and the head is at event %d", c.Events, c.wanted)
	case c.lastErased > c.erasedThrough:
		c.Problem = fmt.Sprintf("event %d lacks its arguments, and no erasure up to the head accounts for that", c.lastErased)
	default:
		c.Valid, c.Unsigned = true, c.Events-c.wanted
	}
	return c.Verification
}

// VerifyAudit checks the stored chain from its first event to its last. It tells nothing of what the
// events hold.
func (s Session) VerifyAudit(ctx context.Context) (Verification, error) {
	return inspect(ctx, s, func(t *txn) (Verification, error) {
		c := chainVerifier{wanted: t.ledger.Events, wantedHash: t.ledger.Hash}
		for c.Events < c.wanted && c.Problem == "" {
			line, err := t.Get(numbered(eventKeys, c.Events+1))
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return Verification{}, err
			}
			c.addLine(line)
		}
		return c.verdict(), nil
	})
}

// addLine accepts only what encodeEntry writes, white space apart. A repeated key could
// otherwise show a reader one event while another is checked.
func (c *chainVerifier) addLine(line []byte) {
	var entry Entry
	if json.Unmarshal(line, &entry) != nil || !sameJSON(line, encodeEntry(&entry)) {
		c.Problem = fmt.Sprintf("event %d is missing or is not an entry", c.Events+1)
	} else {
		c.Problem = c.add(&entry)
	}
}

// VerifyExport checks a whole export against a head that a trusted key has signed. It needs no server.
func VerifyExport(r io.Reader, head Head, key ed25519.PublicKey) (Verification, error) {
	if len(key) != ed25519.PublicKeySize {
		return Verification{}, fault.New(fault.InvalidArguments, "an Ed25519 public key has %d bytes, not %d", ed25519.PublicKeySize, len(key))
	}
	if !ed25519.Verify(key, signedText(&head), head.Signature) {
		return Verification{Problem: "the head is not signed by this key"}, nil
	}
	c, lines := chainVerifier{wanted: head.Events, wantedHash: head.Hash}, bufio.NewScanner(r)
	lines.Buffer(nil, maxLineBytes)
	for c.Problem == "" && lines.Scan() {
		if line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff"))); len(line) > 0 {
			c.addLine(line)
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return Verification{}, fault.New(fault.LimitExceeded, "a line of an export may take %d MiB", maxLineBytes>>20)
	} else if err != nil {
		return Verification{}, err
	}
	return c.verdict(), nil
}
