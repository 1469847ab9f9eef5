//go:build !linux || nocuda

package nvrtc

import "errors"

func open(string) (*library, error) {
	return nil, errors.New("CUDA needs Linux and a build without the nocuda tag")
}
