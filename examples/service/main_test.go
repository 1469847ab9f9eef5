package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

const side = 16

// plain draws a view without a device.
func plain(v view, side int) []uint8 {
	steps := make([]int32, side*side)
	for at := range steps {
		escape(at/side, at%side, kernel.NewMat(steps, side, side, side), new(kernel.Max[int32]), v)
	}
	most := max(slices.Max(steps), 1)
	return Sequence(len(steps), func(at int) uint8 { return uint8(255 * steps[at] / most) })
}

func fetch(server *httptest.Server, query string) ([]uint8, error) {
	response, err := server.Client().Get(server.URL + "/?" + query)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	picture, err := png.Decode(response.Body)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", response.Status, err)
	}
	return picture.(*image.Gray).Pix, nil
}

func TestMoreRequestsThanWorkers(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		p, err := newPainter(dev, side, 3)
		OK(t, err)
		server := httptest.NewServer(handler(p))
		defer server.Close()

		whole, err := fetch(server, "")
		OK(t, err)
		if centre := whole[side*side/2+side/2]; centre != 0 || slices.Max(whole) != 255 {
			t.Errorf("the centre is %d and the brightest point %d, want 0 and 255", centre, slices.Max(whole))
		}

		var clients sync.WaitGroup
		for i := range 24 {
			clients.Go(func() {
				v := view{x: -1, y: 0.25, width: float64(i+1) / 8}
				got, err := fetch(server, fmt.Sprintf("x=%v&y=%v&width=%v", v.x, v.y, v.width))
				if err != nil || !bytes.Equal(got, plain(v, side)) {
					t.Errorf("the picture of %v differs from plain Go's; error: %v", v, err)
				}
			})
		}
		clients.Wait()
	})
}

func TestBadRequests(t *testing.T) {
	for _, query := range []string{"x=left", "y=NaN", "x=Inf", "width=0", "width=-1"} {
		w := httptest.NewRecorder()
		handler(nil).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/?"+query, nil))
		if name, _, _ := strings.Cut(query, "="); w.Code != http.StatusBadRequest || !strings.HasPrefix(w.Body.String(), name+" must be") {
			t.Errorf("%s gives %d %q", query, w.Code, w.Body)
		}
	}
}

func TestAWorkerOutlivesCancelledRequests(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		const side = 256
		p, err := newPainter(dev, side, 1)
		OK(t, err)
		v := view{x: -0.5, width: 3}
		want := plain(v, side)
		for patience := time.Microsecond; patience < 10*time.Millisecond; patience *= 3 {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			_, err := p.paint(ctx, view{width: 2})
			cancel()
			if err != nil && !errors.Is(err, context.DeadlineExceeded) {
				t.Fatal(err)
			}
			picture, err := p.paint(Context(t), v)
			OK(t, err)
			Equal(t, picture.Pix, want)
		}
	})
}
