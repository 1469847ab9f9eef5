package main

// This file compares lookups in a constant table with the same lookups in an array on the device.

import (
	"fmt"
	"hash/crc32"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

// chainLookups is how many lookups of a chain each depend on the one before. So many make memory traffic negligible.
const chainLookups = 256

// crcOfZeros advances the state of a CRC over chainLookups zero bytes.
func crcOfZeros(state uint32, lookUp func(byte) uint32) uint32 {
	for range chainLookups {
		state = lookUp(byte(state)) ^ state>>8
	}
	return state
}

func fromPackage(b byte) uint32 { return crcTable[b] }

//braid:kernel
func chainInArray(i kernel.Index, out, in, table []uint32) {
	out[i] = crcOfZeros(in[i], func(b byte) uint32 { return table[b] })
}

//braid:kernel
func chainInPackage(i kernel.Index, out, in []uint32) { out[i] = crcOfZeros(in[i], fromPackage) }

//braid:kernel
func chainInLiteral(i kernel.Index, out, in []uint32) { out[i] = crcOfZeros(in[i], fromLiteral) }

//braid:kernel
func singleInArray(i kernel.Index, out, in, table []uint32) { out[i] = table[byte(in[i])] }

//braid:kernel
func singleInPackage(i kernel.Index, out, in []uint32) { out[i] = fromPackage(byte(in[i])) }

//braid:kernel
func singleInLiteral(i kernel.Index, out, in []uint32) { out[i] = fromLiteral(byte(in[i])) }

// scrambled gives neighbouring indices numbers whose low bytes are unrelated.
func scrambled(i int) uint32 {
	v := uint32(i) * 2654435761
	v = (v ^ v>>15) * 2246822519
	return v ^ v>>13
}

//braid:kernel
func scramble(i kernel.Index, x []uint32) { x[i] = scrambled(i) }

// lookups is one workload, in a form for each place that its table can be in.
type lookups struct {
	name               string
	n                  int
	inArray            func(r braid.Range, out, in, table *braid.Array[uint32]) braid.Op
	inPackage, inLocal func(r braid.Range, out, in *braid.Array[uint32]) braid.Op
	want               func(in uint32) uint32 // does without the benchmark's own tables
}

func table(s *session) error {
	var zeros [chainLookups]byte
	chain := lookups{
		name: "table-chain", n: s.scaled(1<<23, 1<<11),
		inArray: chainInArrayOp, inPackage: chainInPackageOp, inLocal: chainInLiteralOp,
		want: func(in uint32) uint32 { return ^crc32.Update(^in, crc32.IEEETable, zeros[:]) },
	}
	single := lookups{
		name: "table-single", n: s.scaled(1<<26, 1<<19),
		inArray: singleInArrayOp, inPackage: singleInPackageOp, inLocal: singleInLiteralOp,
		want: func(in uint32) uint32 { return crc32.IEEETable[byte(in)] },
	}
	if err := s.timeLookups(chain); err != nil {
		return err
	}
	return s.timeLookups(single)
}

// timeLookups prints the time of each form, and its ratio to that of the array.
func (s *session) timeLookups(l lookups) error {
	in, out := braid.MakeOn[uint32](s.Stream, l.n), braid.MakeOn[uint32](s.Stream, l.n)
	array := braid.MakeOn[uint32](s.Stream, len(crc32.IEEETable))
	if err := s.run(scrambleOp(in.Range(), in), braid.Upload(array, crc32.IEEETable[:])); err != nil {
		return err
	}
	want := make([]uint32, l.n)
	for i := range want {
		want[i] = l.want(scrambled(i))
	}
	check := func() error { return expect(s, out, func(i int) uint32 { return want[i] }) }

	var arrayTime float64
	for _, form := range []struct {
		name string
		op   braid.Op
	}{
		{"array", l.inArray(in.Range(), out, in, array)},
		{"package", l.inPackage(in.Range(), out, in)},
		{"literal", l.inLocal(in.Range(), out, in)},
	} {
		us, err := s.repeated(form.op, braid.Fill(out, 0), check)
		if err != nil {
			return fmt.Errorf("%s from the %s: %w", l.name, form.name, err)
		}
		if form.name == "array" {
			arrayTime = us
		}
		fmt.Printf("%s n=%d %s-%s ratio=%.2f ms=%.3f\n", l.name, l.n, s.form, form.name, us/arrayTime, us/1e3)
	}
	return nil
}
