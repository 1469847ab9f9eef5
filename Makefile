# The bundle is for a Linux machine that has a GPU but no Go.
BUNDLE := build/gpu
MAX_MIB := 56
FLAGS := -trimpath -ldflags='-s -w'
# The programs have most of their code in common, which a large dictionary stores once.
XZ := xz -T1 --lzma2=preset=1,dict=32MiB,mode=normal,nice=64,depth=8
export CGO_ENABLED := 0
export GOOS := linux

# The packages whose tests use a device. The examples of the first two do without devicetest.
TESTED = . ./kernel $(shell go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./... | awk '/ .*\/devicetest/ && $$1 !~ /backend/ {print $$1}')

.PHONY: gpu-bundle
gpu-bundle:
	rm -rf $(BUNDLE)
	mkdir -p $(BUNDLE)/peers
	go test $(FLAGS) -c -o $(BUNDLE)/tests/ $(TESTED)
	go build $(FLAGS) -o $(BUNDLE)/examples/ ./examples/...
	tar -C $(BUNDLE) -I '$(XZ)' -cf $(BUNDLE)/programs.tar.xz --remove-files tests examples
	go build $(FLAGS) -o $(BUNDLE)/bin/ ./bench
	$(XZ) $(BUNDLE)/bin/bench
	cp bench/peers/*.* $(BUNDLE)/peers/
	cp scripts/gpu-test $(BUNDLE)/test
	cp scripts/gpu-bench $(BUNDLE)/bench
	@test $$(du -sm $(BUNDLE) | cut -f1) -lt $(MAX_MIB) || { echo "$(BUNDLE) has reached $(MAX_MIB) MiB"; exit 1; }

# The pictures in docs/. The graphs need Graphviz.
.PHONY: pictures
pictures: GOOS :=
pictures:
	mkdir -p build
	go run ./examples/jacobi -rows 64 -cols 64 -dot build/jacobi.dot
	go run ./examples/cholesky -n 384 -dot build/cholesky.dot
	go run ./examples/lattice -rows 192 -steps 7000 -out docs/lattice.png
	dot -Tsvg build/jacobi.dot >docs/jacobi.svg
	dot -Tsvg build/cholesky.dot >docs/cholesky.svg
