package cuda

import (
	"embed"
	"errors"
	"testing"

	"github.com/braid-gpu/braid"
)

//go:embed testdata
var testdata embed.FS

func TestAnImageThatIsCutShortIsRefused(t *testing.T) {
	for _, name := range []string{"kernels.cubin", "kernels.fatbin"} {
		image, err := testdata.ReadFile("testdata/" + name)
		err = errors.Join(err, checkImage(image))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for n := range image {
			if err := checkImage(image[:n]); !errors.Is(err, braid.ErrInvalid) {
				t.Fatalf("%d of the %d bytes of %s give error %v", n, len(image), name, err)
			}
		}
	}
}

func TestTextMustBePTX(t *testing.T) {
	for text, valid := range map[string]bool{
		".version 7.0\n":           true,
		".version 7.0\n\x00":       true,
		".version 7.0\x00\n.entry": false,
		"__global__ void k() {}":   false,
		"":                         false,
	} {
		if err := checkImage([]byte(text)); (err == nil) != valid {
			t.Errorf("%q gives error %v", text, err)
		}
	}
}
