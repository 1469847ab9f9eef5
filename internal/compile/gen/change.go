package gen

// This file compares what should be generated with what is on disk.

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/frontend"
	"github.com/braid-gpu/braid/internal/compile/source"
)

// A Change brings one generated file up to date.
type Change struct {
	Path string
	// Optional says that the old file works as well: only its hints differ. See [source.WithoutHints].
	Optional bool

	contents []byte // nil to remove the file
}

// Changes compares the units with the files on disk.
func Changes(units []*frontend.Unit) ([]Change, error) {
	wanted, err := wantedFiles(units)
	if err != nil {
		return nil, err
	}
	var changes []Change
	for _, path := range slices.Sorted(maps.Keys(wanted)) {
		have, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		have = withoutEditorMarks(have)
		want := wanted[path]
		if bytes.Equal(have, want) {
			continue
		}
		if isUsersFile := len(have) > 0 && !bytes.Contains(have, []byte(header)); isUsersFile {
			if want == nil {
				continue
			}
			return nil, fmt.Errorf("%s was not written by braid gen; rename it", path)
		}
		optional := bytes.Equal(source.WithoutHints(have), source.WithoutHints(want))
		changes = append(changes, Change{Path: path, Optional: optional, contents: want})
	}
	return changes, nil
}

// withoutEditorMarks removes the byte order mark and carriage returns that an editor or git may add.
func withoutEditorMarks(text []byte) []byte {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
}

// wantedFiles returns what each generated file should hold, which is nil if it should not exist.
func wantedFiles(units []*frontend.Unit) (map[string][]byte, error) {
	wanted := map[string][]byte{}
	structs := map[string]hostStructSet{} // by the path of a package, which its own tests are part of
	byModule := map[frontend.Module][]*frontend.Unit{}
	for _, unit := range units {
		byModule[unit.Module] = append(byModule[unit.Module], unit)
		wanted[unit.Path] = nil
		wanted[vectorPath(unit.Path)] = nil
		if len(unit.Kernels) == 0 {
			continue
		}
		pkg := unit.Package.Path()
		if structs[pkg] == nil {
			structs[pkg] = hostStructSet{}
		}
		needed, err := structs[pkg].add(unit)
		if err != nil {
			return nil, err
		}
		wanted[unit.Path], wanted[vectorPath(unit.Path)], err = contents(unit, needed)
		if err != nil {
			return nil, err
		}
	}
	for module, units := range byModule {
		files, err := helperFiles(module, units)
		if err != nil {
			return nil, err
		}
		maps.Copy(wanted, files)
	}
	return wanted, nil
}

// Apply makes some changes. It writes a draft of every file first, so if one cannot be written, all the old ones stay.
func Apply(changes []Change) (err error) {
	for _, c := range changes {
		if c.contents == nil {
			continue
		}
		defer func() { _ = os.Remove(c.draft()) }() // there is none once it has been renamed
		if err := os.WriteFile(c.draft(), c.contents, 0o666); err != nil {
			return err
		}
	}
	for _, c := range changes {
		if c.contents == nil {
			err = errors.Join(err, os.Remove(c.Path))
		} else {
			err = errors.Join(err, os.Rename(c.draft(), c.Path))
		}
	}
	return err
}

func (c Change) draft() string { return c.Path + ".tmp" }
