package enclave

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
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
			return errors.Join(err, s.removeWithdrawn(ctx))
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
	return s.receiveStream(stream, in.checkSame)
}

// receiveStream verifies and holds the bundle that sendBundle wrote.
func (s *Service) receiveStream(stream io.Reader, accept func(*bundle.Verified) error) error {
	archive := bufio.NewReader(stream)
	signature, err := archive.ReadBytes(signatureEnd)
	if err != nil {
		return err
	}
	return s.receive(archive, signature[:len(signature)-1], s.ownTerms().BundleKeys, accept, s.storeBundleLocked)
}

// signatureEnd separates the signature from the archive in the stream between members.
const signatureEnd = 0

// currentBundle stands for the serial of whichever bundle a member presents as current.
const currentBundle = 0

func (s *Service) sendBundle(_ context.Context, serial uint64, w io.Writer) error {
	folder := s.bundlePath(serial)
	if serial == currentBundle {
		files, err := os.Readlink(s.path(filesLink))
		if err != nil {
			return err
		}
		folder = s.path(filepath.Dir(filepath.Dir(files)))
	}
	path := (&bundle.Folder{Path: folder}).Archive()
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
