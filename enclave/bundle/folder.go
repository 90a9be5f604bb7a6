package bundle

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/onticdb/ontic/internal/durable"
)

const (
	archiveName = "archive.tar"
	partsName   = "parts"
)

// A Folder holds an archive, its signature, and its parts unpacked.
type Folder struct {
	Path string
	*Verified
}

// Receive stores an archive in an empty folder, and unpacks it once it is verified and accept has
// agreed to it. After an error the caller should remove the folder.
func Receive(folder string, archive io.Reader, signature []byte, trusted []PublicKey, accept func(*Verified) error) (*Folder, error) {
	f := &Folder{Path: folder}
	file, err := os.OpenFile(f.Archive(), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if f.Verified, err = verify(io.TeeReader(archive, file), signature, trusted); err != nil {
		return nil, err
	}
	if err := accept(f.Verified); err != nil {
		return nil, err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	if err := f.unpack(file); err != nil {
		return nil, err
	}
	return f, errors.Join(file.Sync(), durable.Create(f.Archive()+SignatureSuffix, signature, 0o600), f.syncFolders())
}

// Archive returns the path of the archive itself.
func (f *Folder) Archive() string { return filepath.Join(f.Path, archiveName) }

// Part returns the path of an unpacked part.
func (f *Folder) Part(name string) string {
	return filepath.Join(f.Path, partsName, filepath.FromSlash(name))
}

func (f *Folder) unpack(archive io.Reader) error {
	if err := os.Mkdir(f.Part(""), 0o750); err != nil {
		return err
	}
	root, err := os.OpenRoot(f.Part(""))
	if err != nil {
		return err
	}
	defer root.Close()
	_, err = readParts(bufio.NewReaderSize(archive, bufferBytes), func(name string, content io.Reader) error {
		if err := root.MkdirAll(path.Dir(name), 0o750); err != nil {
			return err
		}
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Sync(), file.Close())
	})
	return err
}

func (f *Folder) syncFolders() error {
	return filepath.WalkDir(f.Path, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return durable.SyncDir(name)
	})
}

// MoveTo renames the folder, durably.
func (f *Folder) MoveTo(folder string) error {
	if err := os.Rename(f.Path, folder); err != nil {
		return err
	}
	f.Path = folder
	return durable.SyncDir(filepath.Dir(folder))
}

// OpenFolder verifies a folder that [Receive] filled: the signature, and that the unpacked files are
// exactly the archive's.
func OpenFolder(folder string, trusted []PublicKey) (f *Folder, err error) {
	f = &Folder{Path: folder}
	if f.Verified, err = Verify(f.Archive(), trusted); err != nil {
		return nil, err
	}
	expected := map[string]Part{}
	for _, part := range f.Parts {
		expected[part.Path] = part
	}
	parts := os.DirFS(f.Part(""))
	err = fs.WalkDir(parts, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		part, listed := expected[name]
		if !listed || !entry.Type().IsRegular() {
			return refuse("%s is not part of the signed bundle", f.Part(name))
		}
		delete(expected, name)
		return f.checkPart(part)
	})
	if err != nil {
		return nil, err
	}
	for _, part := range f.Parts {
		if _, missing := expected[part.Path]; missing {
			return nil, refuse("%s of the signed bundle is missing", f.Part(part.Path))
		}
	}
	return f, nil
}

func (f *Folder) checkPart(part Part) error {
	file, err := os.Open(f.Part(part.Path))
	if err != nil {
		return err
	}
	defer file.Close()
	d := newDigest()
	if _, err := io.Copy(d, file); err != nil {
		return err
	}
	if d.part(part.Path) != part {
		return refuse("%s does not match its hash in the signed bundle", file.Name())
	}
	return nil
}
