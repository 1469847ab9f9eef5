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
		have = bytes.ReplaceAll(bytes.TrimPrefix(have, []byte("\uFEFF")), []byte("\r\n"), []byte("\n"))
		want, ours := wanted[path], bytes.Contains(have, []byte(header))
		switch {
		case want == nil && !ours, bytes.Equal(have, want):
		case len(have) > 0 && !ours:
			return nil, fmt.Errorf("%s was not written by braid gen; rename it", path)
		default:
			optional := bytes.Equal(source.WithoutHints(have), source.WithoutHints(want))
			changes = append(changes, Change{Path: path, Optional: optional, contents: want})
		}
	}
	return changes, nil
}

// wantedFiles returns what each generated file should hold, which is nil if it should not exist.
func wantedFiles(units []*frontend.Unit) (map[string][]byte, error) {
	wanted := map[string][]byte{}
	twins := map[string]twinSet{} // by package, which its own tests are part of
	byModule := map[frontend.Module][]*frontend.Unit{}
	for _, unit := range units {
		byModule[unit.Module] = append(byModule[unit.Module], unit)
		wanted[unit.Path] = nil
		if len(unit.Kernels) == 0 {
			continue
		}
		if twins[unit.Package.Path()] == nil {
			twins[unit.Package.Path()] = twinSet{}
		}
		needed, err := twins[unit.Package.Path()].add(unit)
		if err != nil {
			return nil, err
		}
		wanted[unit.Path], err = contents(unit, needed)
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

// Apply makes the change. If it fails, the old file is still whole.
func (c Change) Apply() error {
	if c.contents == nil {
		return os.Remove(c.Path)
	}
	draft := c.Path + ".tmp"
	err := os.WriteFile(draft, c.contents, 0o666)
	if err == nil {
		err = os.Rename(draft, c.Path)
	}
	if err != nil {
		_ = os.Remove(draft) // there may be none
	}
	return err
}
