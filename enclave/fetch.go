package enclave

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/onticdb/ontic/enclave/bundle"
	"github.com/onticdb/ontic/internal/damage"
	"github.com/onticdb/ontic/internal/sleep"
	"github.com/onticdb/ontic/raftstore/peer"
)

// fetchRetry is the pause after a bundle could not be had from any member.
const fetchRetry = 5 * time.Second

// fetchLoop gets this member a copy of each bundle that is installed through another.
func (s *Service) fetchLoop(ctx context.Context) {
	for interval := syncInterval; sleep.For(ctx, interval); {
		interval = syncInterval
		if err := s.fetchInstalled(ctx); err != nil && ctx.Err() == nil {
			s.config.Logger.Warn("this member does not hold the installed bundle yet", "error", err)
			interval = fetchRetry
		}
	}
}

func (s *Service) fetchInstalled(ctx context.Context) (err error) {
	defer damage.Guard(&err)()
	in, err := s.publishInstalled(ctx)
	if in == nil {
		return err
	}
	for _, from := range s.peers() {
		failure := s.fetchBundle(ctx, from, in)
		if failure == nil {
			_, err := s.publishInstalled(ctx)
			return err
		}
		err = errors.Join(err, failure)
	}
	return err
}

func (s *Service) fetchBundle(ctx context.Context, from peer.Peer, in *installation) error {
	stream, err := peer.CallStream(ctx, s.endpoint, from, bundleCall, in.Serial)
	if err != nil {
		return err
	}
	defer stream.Close()
	archive := bufio.NewReader(stream)
	signature, err := archive.ReadBytes(signatureEnd)
	if err != nil {
		return err
	}
	return s.receive(archive, signature[:len(signature)-1], s.ownTerms().BundleKeys, in.checkSame, s.storeBundleLocked)
}

// signatureEnd separates the signature from the archive in the stream between members.
const signatureEnd = 0

func (s *Service) sendBundle(_ context.Context, serial uint64, w io.Writer) error {
	path := (&bundle.Folder{Path: s.bundlePath(serial)}).Archive()
	signature, err := bundle.ReadSignature(path)
	if err != nil {
		return err
	}
	archive, err := os.Open(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	if _, err := w.Write(append(signature, signatureEnd)); err != nil {
		return err
	}
	_, err = io.Copy(w, archive)
	return err
}
