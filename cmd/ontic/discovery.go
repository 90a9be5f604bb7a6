package main

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// A running server leaves a note for its user's command lines: a file, named for its address, that
// holds the path of its admin token. The server keeps a lock beside the note. The lock dies with the
// process, so the token never goes to whatever listens on that address next.

// homeDir is where Ontic keeps a user's files.
func homeDir() (string, error) {
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "ontic"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share", "ontic"), err
}

func notePath(address netip.AddrPort) (string, error) {
	home, err := homeDir()
	return filepath.Join(home, "servers", strings.ReplaceAll(address.String(), ":", "_")), err
}

// announce leaves the note of a server that is listening on address, until withdraw is called.
func announce(address netip.AddrPort, tokenFile string) (withdraw func(), _ error) {
	path, err := notePath(address)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// A reader holds the lock for an instant; a server in another network namespace holds it for good.
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, errors.New("another server of this user has the same address")
	}
	withdraw = func() {
		// Whatever is left of a note counts for nothing once the process has ended.
		_, _, _ = os.Remove(path), os.Remove(lock.Path()), lock.Unlock()
	}
	if err := os.WriteFile(path, []byte(tokenFile), 0o600); err != nil {
		withdraw()
		return nil, err
	}
	return withdraw, nil
}

// discover returns the admin token of this user's server at a URL, if one is running, and the exact
// address to send it to.
func discover(server *url.URL) (address, token string, ok bool) {
	host := server.Host
	if server.Hostname() == "localhost" {
		host = "127.0.0.1:" + server.Port()
	}
	local, err := netip.ParseAddrPort(host)
	if err != nil || server.Scheme != "http" || server.Path != "" {
		return "", "", false
	}
	path, err := notePath(local)
	if err != nil || !isLocked(path+".lock") {
		return "", "", false
	}
	tokenFile, err := os.ReadFile(path)
	if err != nil {
		return "", "", false
	}
	secret, _ := os.ReadFile(string(tokenFile)) // there is none if the environment gave the token
	token = cmp.Or(strings.TrimSpace(string(secret)), os.Getenv(adminTokenVariable))
	return local.String(), token, token != ""
}

func isLocked(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}
