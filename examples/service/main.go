// Command service serves pictures of the Mandelbrot set over HTTP. Each request
// runs one graph, on an executable that it borrows from a pool.
//
//	go run ./examples/service localhost:8080
//	curl -o set.png 'localhost:8080/?x=-0.745&y=0.11&width=0.02'
package main

import (
	"errors"
	"fmt"
	"image/png"
	"log"
	"math"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/braid-gpu/braid"
)

// parseView reads a request's query. What that leaves out shows the whole set.
func parseView(r *http.Request) (view, error) {
	v := view{x: -0.5, width: 3}
	for name, field := range map[string]*float64{"x": &v.x, "y": &v.y, "width": &v.width} {
		if text := r.FormValue(name); text != "" {
			number, err := strconv.ParseFloat(text, 64)
			if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
				return v, fmt.Errorf("%s must be a finite number, not %q", name, text)
			}
			*field = number
		}
	}
	if v.width <= 0 {
		return v, errors.New("width must be positive")
	}
	return v, nil
}

func handler(p *painter) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		v, err := parseView(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		picture, err := p.paint(r.Context(), v) // a client that hangs up cancels its work
		if err != nil {
			log.Print(err)
			http.Error(w, "the picture could not be drawn", http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "image/png")
		if err := png.Encode(w, picture); err != nil {
			log.Print(err)
		}
	})
	return mux
}

func run(args []string) error {
	if len(args) != 1 || strings.HasPrefix(args[0], "-") {
		return errors.New("usage: service ADDRESS, such as localhost:8080")
	}
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		return err
	}
	defer dev.Close()
	fmt.Println("device:", dev)

	p, err := newPainter(dev, 512, 4)
	if err != nil {
		return err
	}
	server := http.Server{Addr: args[0], Handler: handler(p), ReadHeaderTimeout: 10 * time.Second}
	return server.ListenAndServe()
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("service: ")
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}
