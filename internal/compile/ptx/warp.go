package ptx

// This file prints what concerns a thread's place among the others, and the other lanes of its warp.

import "github.com/braid-gpu/braid/internal/compile/ir"

// builtinRegisters gives the special register for each place that a Builtin can read.
var builtinRegisters = [ir.PlaceLane + 1]string{
	ir.PlaceThread: "%tid.x", "%tid.y", "%tid.z",
	ir.PlaceBlock: "%ctaid.x", "%ctaid.y", "%ctaid.z",
	ir.PlaceBlockSize: "%ntid.x", "%ntid.y", "%ntid.z",
	ir.PlaceGridSize: "%nctaid.x", "%nctaid.y", "%nctaid.z",
	ir.PlaceLane: "%laneid",
}

var warpOpcodes = map[ir.Op]string{
	ir.ActiveLanes: "activemask.b32",
	ir.MatchLanes:  "match.any.sync.b32",
	ir.VoteBallot:  "vote.sync.ballot.b32",
	ir.VoteAll:     "vote.sync.all.pred",
	ir.VoteAny:     "vote.sync.any.pred",
	ir.ShuffleFrom: "shfl.sync.idx.b32",
	ir.ShuffleDown: "shfl.sync.down.b32",
}

// shuffle prints a ShuffleFrom or a ShuffleDown. The instruction moves 32 bits, so a wider value takes two.
func (p *printer) shuffle(v *ir.Value) string {
	x := p.inRegister(v.Args[0])
	source, lanes := p.operand(v.Args[1]), p.operand(v.Args[2])
	lastLane := decimal(ir.WarpSize - 1)
	shuffle32 := func(t ir.Type, x string) string { return p.define(t, warpOpcodes[v.Op], x, source, lastLane, lanes) }
	switch {
	case v.Type == ir.Bool:
		return p.wordToBool(shuffle32(ir.U32, p.boolToWord(x)))
	case v.Type.Size() <= 4:
		return shuffle32(v.Type, x)
	}
	low, high := p.newRegister(ir.U32), p.newRegister(ir.U32)
	p.line("mov.b64", vector(low, high), x)
	low = shuffle32(ir.U32, low)
	high = shuffle32(ir.U32, high)
	return p.define(v.Type, "mov.b64", vector(low, high))
}
