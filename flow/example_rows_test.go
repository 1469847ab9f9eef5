package flow_test

import (
	"context"
	"fmt"
	"image"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
)

func ExampleBindRows() {
	dev := open()
	defer dev.Close()
	f, picture := flow.New(dev), image.NewRGBA(image.Rect(0, 0, 2, 2))

	part := picture.SubImage(image.Rect(1, 0, 2, 2)).(*image.RGBA)
	bytes := flow.BindRows(f, part.Pix, part.Rect.Dy(), 4*part.Rect.Dx(), part.Stride)
	pixels := braid.Reinterpret[[4]uint8](bytes)
	f.Do(braid.Fill(pixels, [4]uint8{255, 0, 0, 255}))

	err := f.Finish(context.Background())
	fmt.Println(picture.At(0, 1), picture.At(1, 1), err)
	// Output: {0 0 0 0} {255 0 0 255} <nil>
}
