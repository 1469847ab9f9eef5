// Package vector is what the vector loops in generated files call. It is not for people.
//
// It is empty unless a program is built for amd64 with GOEXPERIMENT=simd. It stands between those
// files and Go's package simd/archsimd, which may still change. Users commit the files, so nothing here may.
//
// Every vector is a V of 256 bits, and the name of a function says what it takes those for. A loop has
// eight lanes of 32 bits, or four of 64 if it has any value of that size. Within its lane,
//
//   - a bool has all its bits set, or none;
//   - an integer of 8 or 16 bits is extended to 32; and
//   - a value of 32 bits in a lane of 64 is there twice.
//
// So a function on 32 bits serves both kinds of loop, and any comparison gives a bool that can select any value.
// Only the instructions of AVX2 and FMA are used. Each function gives the bits that Go's scalar operation does.
//
// Go computes scalar floats with older instructions, and Intel's processors take hundreds of cycles for
// each change between those and vectors. So a loop has no scalar float, and runs within [Run].
package vector
