package source

// This file writes and reads the text form of a manifest.

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
)

// Version is the format of the manifests that String writes. Format 1 had none.
const Version = 2

// Magic starts a manifest.
const Magic = "braid-source "

// String returns the text form, which has no backquotes:
//
//	braid-source 2
//	package . main embedded
//		has scale 8c1f0e5a92d4b7c3 example.com/units
//		lacks len
//		file main.go scale=1:17,12:18,21:19
//	package example.com/units units outside
//		version example.com/units@v1.2.0
//		for scale
//		has Length 1d6a40f3c7e9b285
//		lacks Metres Length 0
//		unwritten factors 5be1d07a3c96f482 plain lookUp
//		file units.go Length=1:5
//
// Each line starts with a keyword, so a later format can add its own. After its name
// a definition has its hash and imports, and an absent method has its receiver and the
// number of the receiver's type parameters. An unwritten variable has its hash, whether it is plain
// data, and its callees. The variables that a package hands over follow "carries".
//
// All the positions in one file share one line, as node:line or node:line:file, so that
// moving code changes little. An unchecked package says "lines" for "file"; see [WithoutHints].
func (m Manifest) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s%d\n", Magic, Version)
	for _, p := range m {
		p.print(&text)
	}
	return text.String()
}

func (p *Package) print(text *strings.Builder) {
	line := func(words ...string) { fmt.Fprintf(text, "\t%s\n", strings.TrimSpace(strings.Join(words, " "))) }
	fmt.Fprintln(text, "package", p.Path, p.Name, p.Place)
	if p.Version != "" {
		line("version", p.Version)
	}
	if len(p.Kernels) > 0 {
		line("for", strings.Join(p.Kernels, " "))
	}
	positions := map[string][]string{}
	for _, d := range p.Definitions {
		if p.Place != Unchecked {
			line("has", d.Name, fmt.Sprintf("%016x", d.Hash), strings.Join(d.Imports, " "))
		}
		positions[d.File] = append(positions[d.File], d.positions())
	}
	for _, a := range p.Absences {
		if a.Receiver == "" {
			line("lacks", a.Name)
		} else {
			line("lacks", a.Name, a.Receiver, strconv.Itoa(a.TypeParams))
		}
	}
	if len(p.Carries) > 0 {
		line("carries", strings.Join(p.Carries, " "))
	}
	for _, v := range p.Unwritten {
		kind := "plain"
		if v.HoldsReferences {
			kind = "references"
		}
		line("unwritten", v.Name, fmt.Sprintf("%016x", v.Hash), kind, strings.Join(v.Callees, " "))
	}
	keyword := "file"
	if p.Place == Unchecked {
		keyword = "lines"
	}
	for _, name := range p.Files() {
		line(keyword, url.QueryEscape(name), strings.Join(positions[name], " "))
	}
}

func (d Definition) positions() string {
	var marks []string
	for _, m := range d.Lines {
		mark := fmt.Sprintf("%d:%d", m.Node, m.Line)
		if m.File != d.File {
			mark += ":" + url.QueryEscape(m.File)
		}
		marks = append(marks, mark)
	}
	return d.Name + "=" + strings.Join(marks, ",")
}

// WithoutHints removes from a generated file the lines of its manifest that may be out of date
// with no harm, since a program looks at the source: positions, and the versions of modules.
// It also removes the comments that give row loops the user's lines, which only profiles and debuggers read.
func WithoutHints(generated []byte) []byte {
	var kept []byte
	inManifest := false
	for line := range bytes.Lines(generated) {
		switch {
		case bytes.HasPrefix(line, []byte(Magic)):
			inManifest = true
		case line[0] == '`':
			inManifest = false
		}
		isHint := bytes.HasPrefix(line, []byte("\tfile ")) || bytes.HasPrefix(line, []byte("\tversion "))
		if !inManifest || !isHint {
			kept = append(kept, withoutLineComment(line)...)
		}
	}
	return kept
}

// withoutLineComment returns what follows a comment such as /*line main.go:12*/ at the start of a line, or else all of the line.
func withoutLineComment(line []byte) []byte {
	if !bytes.HasPrefix(bytes.TrimLeft(line, "\t"), []byte("/*line ")) {
		return line
	}
	_, rest, _ := bytes.Cut(line, []byte("*/"))
	return rest
}

// ManifestIn returns the manifest of a generated file, or nil if it has none.
func ManifestIn(generated []byte) (Manifest, error) {
	_, rest, found := bytes.Cut(generated, []byte("\n"+Magic))
	if !found {
		return nil, nil
	}
	text, _, _ := bytes.Cut(rest, []byte("`"))
	return Parse(Magic + string(text))
}

// Parse reads the text form.
func Parse(text string) (Manifest, error) {
	header, body, _ := strings.Cut(strings.TrimSpace(text), "\n")
	format, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(header, Magic)))
	if err != nil || format != Version {
		return nil, fmt.Errorf("generated code starts its manifest with %q and this Braid reads version %d: update Braid or run go generate", header, Version)
	}
	var r reader
	for line := range strings.Lines(body) {
		if err := r.line(strings.Fields(line)); err != nil {
			return nil, fmt.Errorf("generated code has the line %q in its manifest: %w; run go generate", strings.TrimSpace(line), err)
		}
	}
	for _, p := range r.manifest {
		for _, d := range p.Definitions {
			if d.Lines == nil {
				return nil, fmt.Errorf("generated code has no position for %s; run go generate", p.Qualified(d.Name))
			}
		}
	}
	return r.manifest, nil
}

// A reader parses a manifest line by line.
type reader struct {
	manifest Manifest
	current  *Package
	indices  map[string]int // of the current package's definitions, by name
}

var errMalformed = errors.New("it is malformed")

func (r *reader) line(words []string) (err error) {
	if len(words) < 2 {
		return errMalformed
	}
	p := r.current
	keyword, args := words[0], words[1:]
	switch {
	case keyword == "package" && len(args) == 3:
		r.current = &Package{Path: args[0], Name: args[1], Place: Place(args[2])}
		r.manifest = append(r.manifest, r.current)
		r.indices = map[string]int{}
	case p == nil:
		return errMalformed
	case keyword == "version":
		p.Version = args[0]
	case keyword == "for":
		p.Kernels = args
	case keyword == "has" && len(args) >= 2:
		d := r.definition(args[0])
		d.Imports = args[2:]
		d.Hash, err = strconv.ParseUint(args[1], 16, 64)
	case keyword == "lacks" && len(args) == 1:
		p.Absences = append(p.Absences, Absence{Name: args[0]})
	case keyword == "lacks" && len(args) == 3:
		method := Absence{Name: args[0], Receiver: args[1]}
		method.TypeParams, err = strconv.Atoi(args[2])
		p.Absences = append(p.Absences, method)
	case keyword == "carries":
		p.Carries = args
	case keyword == "unwritten" && len(args) >= 3:
		v := Unwritten{Name: args[0], HoldsReferences: args[2] != "plain", Callees: args[3:]}
		v.Hash, err = strconv.ParseUint(args[1], 16, 64)
		p.Unwritten = append(p.Unwritten, v)
	case keyword == "file", keyword == "lines":
		return r.positions(args[0], args[1:])
	default:
		return errMalformed
	}
	return err
}

// definition returns the current package's definition of a name, which it adds if need be.
func (r *reader) definition(name string) *Definition {
	i, found := r.indices[name]
	if !found {
		i = len(r.current.Definitions)
		r.indices[name] = i
		r.current.Definitions = append(r.current.Definitions, Definition{Name: name})
	}
	return &r.current.Definitions[i]
}

func (r *reader) positions(escapedFile string, definitions []string) error {
	file, err := url.QueryUnescape(escapedFile)
	if err != nil {
		return err
	}
	for _, word := range definitions {
		name, marks, _ := strings.Cut(word, "=")
		d := r.definition(name)
		d.File = file
		for text := range strings.SplitSeq(marks, ",") {
			mark, err := parseMark(text)
			if err != nil {
				return err
			}
			mark.File = cmp.Or(mark.File, file)
			d.Lines = append(d.Lines, mark)
		}
	}
	return nil
}

func parseMark(text string) (Mark, error) {
	nodeText, rest, _ := strings.Cut(text, ":")
	lineText, fileText, _ := strings.Cut(rest, ":")
	node, nodeErr := strconv.Atoi(nodeText)
	line, lineErr := strconv.Atoi(lineText)
	file, fileErr := url.QueryUnescape(fileText)
	return Mark{Node: node, File: file, Line: line}, cmp.Or(nodeErr, lineErr, fileErr)
}
