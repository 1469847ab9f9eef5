package main

// This file reads lines of the form
//
//	workload [size=value...] [form] [detail=value...] unit=figure
//
// and "device NAME". It passes over others, such as those about skipped peers.

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

type results struct {
	devices []string
	charts  []*chart
}

// A chart compares the forms of one workload at one size.
type chart struct {
	workload, size, unit string
	bars                 []bar
}

type bar struct {
	form    string
	printed string // the figure, with the digits that it was given
	value   float64
}

func isFigure(field string) bool {
	return strings.HasPrefix(field, "ms=") || strings.HasPrefix(field, "GB/s=") || strings.HasPrefix(field, "us/") && strings.Contains(field, "=")
}

func parse(in io.Reader) (*results, error) {
	r, lines := new(results), bufio.NewScanner(in)
	for n := 1; lines.Scan(); n++ {
		if device, ok := strings.CutPrefix(lines.Text(), "device "); ok {
			if !slices.Contains(r.devices, device) {
				r.devices = append(r.devices, device)
			}
		} else if err := r.add(strings.Fields(lines.Text())); err != nil {
			return nil, fmt.Errorf("line %d: %w", n, err)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	if len(r.charts) == 0 {
		return nil, errors.New("the input has no figures; pass the output of go run ./bench and its peers")
	}
	return r, nil
}

func (r *results) add(fields []string) error {
	figure := slices.IndexFunc(fields, isFigure)
	if figure < 1 {
		return nil
	}
	b, sizes := bar{form: "cuda"}, fields[1:figure] // only the hand-written peer leaves out its form
	if at := slices.IndexFunc(sizes, func(f string) bool { return !strings.Contains(f, "=") }); at >= 0 {
		b.form, sizes = sizes[at], sizes[:at]
	}
	key := chart{workload: fields[0], size: strings.Join(sizes, " ")}
	key.unit, b.printed, _ = strings.Cut(fields[figure], "=")
	var err error
	b.value, err = strconv.ParseFloat(b.printed, 64)
	if err != nil || !(b.value > 0) || math.IsInf(b.value, 0) {
		return fmt.Errorf("%s is not a figure above 0", fields[figure])
	}
	i := slices.IndexFunc(r.charts, func(c *chart) bool { return c.workload == key.workload && c.size == key.size && c.unit == key.unit })
	if i < 0 {
		i, r.charts = len(r.charts), append(r.charts, &key)
	}
	c := r.charts[i]
	if slices.ContainsFunc(c.bars, func(other bar) bool { return other.form == b.form }) {
		return fmt.Errorf("%s has a second figure for %s; pass the output of one run", c.title(), b.form)
	}
	c.bars = append(c.bars, b)
	return nil
}

func (c *chart) title() string { return strings.TrimSpace(c.workload + " " + c.size) }

// isOf reports whether the chart is of a workload, or of a part of it, as patterns-life is of patterns.
func (c *chart) isOf(workload string) bool {
	return c.workload == workload || strings.HasPrefix(c.workload, workload+"-")
}

// keep drops the charts of other workloads, unless none is named.
func (r *results) keep(workloads []string) error {
	if len(workloads) == 0 {
		return nil
	}
	var kept []*chart
	for _, name := range workloads {
		charts := slices.DeleteFunc(slices.Clone(r.charts), func(c *chart) bool { return !c.isOf(name) })
		if len(charts) == 0 {
			return fmt.Errorf("the input has no figures for %q", name)
		}
		kept = append(kept, charts...)
	}
	r.charts = kept
	return nil
}
