// Command bfs counts the vertices of a graph at each distance from the first, by a breadth-first
// search whose frontier never leaves the device. Each entry of the matrix is an edge from its row to its column.
//
//	bfs FILE.mtx
package main

//go:generate go tool braid gen

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"slices"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/examples/internal/mtx"
	"github.com/braid-gpu/braid/flow"
	"github.com/braid-gpu/braid/kernel"
)

// unreached is the distance of a vertex that no path leads to, or none so far.
const unreached = -1

// expand puts the new neighbours of a vertex of the frontier in the next frontier.
// Of all the vertices that lead to one, only the first to set its distance does so.
//
//braid:kernel
func expand(i kernel.Index, frontier, next, distance, start, to []int32, level, found *int32) {
	v := frontier[i]
	for _, w := range to[start[v]:start[v+1]] {
		if kernel.AtomicCompareAndSwap(&distance[w], unreached, *level+1) {
			next[kernel.AtomicAdd(found, 1)] = w
		}
	}
}

//braid:kernel
func commit(i kernel.Index, frontier, next []int32) { frontier[i] = next[i] }

//braid:kernel
func advance(level, size, found *int32, more *bool) {
	*level++
	*size = *found
	*found = 0
	*more = *size > 0
}

// search returns the distance of each vertex from vertex 0.
func search(ctx context.Context, dev *braid.Device, edges *mtx.Matrix) ([]int32, error) {
	distances := slices.Repeat([]int32{unreached}, edges.Rows)
	distances[0] = 0
	f := flow.New(dev)
	submit(f, edges, distances)
	return distances, f.Finish(ctx)
}

func submit(f *flow.Flow, edges *mtx.Matrix, distances []int32) {
	distance, start, to := flow.Bind(f, distances), flow.Bind(f, edges.Start), flow.Bind(f, edges.Col)
	frontier, next := flow.Make[int32](f, edges.Rows), flow.Make[int32](f, edges.Rows)
	level, size, found, more := flow.Make[int32](f), flow.Make[int32](f), flow.Make[int32](f), flow.Make[bool](f)
	all := distance.Range()
	f.Do(
		braid.Fill(size, 1), // the frontier starts zeroed, and so holds vertex 0
		braid.DoWhile(more,
			expandOp(braid.Prefix(all, size), frontier, next, distance, start, to, level, found),
			commitOp(braid.Prefix(all, found), frontier, next),
			advanceOp(level, size, found, more),
		),
	)
}

func run(ctx context.Context, dev *braid.Device, path string, out io.Writer) error {
	edges, err := mtx.Open(path)
	if err != nil {
		return err
	}
	if edges.Rows != edges.Cols || edges.Rows == 0 {
		return fmt.Errorf("%s: the matrix is %d×%d; that of a graph is square and not empty", path, edges.Rows, edges.Cols)
	}
	distances, err := search(ctx, dev, edges)
	if err != nil {
		return err
	}
	counts := make([]int, slices.Max(distances)+1)
	missed := 0
	for _, d := range distances {
		if d == unreached {
			missed++
		} else {
			counts[d]++
		}
	}
	_, err = fmt.Fprintf(out, "vertices at each distance: %v\nunreached: %d\n", counts, missed)
	return err
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bfs: ")
	if len(os.Args) != 2 || os.Args[1] == "-h" || os.Args[1] == "--help" {
		log.Fatal("usage: bfs FILE.mtx")
	}
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	if err := run(context.Background(), dev, os.Args[1], os.Stdout); err != nil {
		log.Fatal(err)
	}
}
