# The bundle is for a Linux machine that has a GPU but no Go. Its two archives can be taken there one at a time.
BUNDLE := build/gpu
FLAGS := -trimpath -ldflags='-s -w'
# The programs have most of their code in common, which a large dictionary stores once.
XZ := xz -T1 --lzma2=preset=1,dict=32MiB,mode=normal,nice=64,depth=8
export CGO_ENABLED := 0
export GOOS := linux

# The packages whose tests use a GPU. The examples of the first two do without devicetest.
TESTED = . ./kernel $(shell go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./... | awk '/ .*\/devicetest/ && $$1 !~ /backend|randrows/ {print $$1}')
EXAMPLES = $(shell go list -m)/examples/%

.PHONY: gpu-bundle
gpu-bundle:
	rm -rf $(BUNDLE)
	mkdir -p $(BUNDLE)/peers
	go test $(FLAGS) -c -o $(BUNDLE)/tests/ $(filter-out $(EXAMPLES),$(TESTED))
	go test $(FLAGS) -c -o $(BUNDLE)/examples/tests/ $(filter $(EXAMPLES),$(TESTED))
	go build $(FLAGS) -o $(BUNDLE)/examples/programs/ ./examples/...
	printf '%s\n' tests examples | xargs -P2 -I{} tar -C $(BUNDLE) -I '$(XZ)' -cf $(BUNDLE)/{}.tar.xz --remove-files {}
	go build $(FLAGS) -o $(BUNDLE)/bin/ ./bench
	$(XZ) $(BUNDLE)/bin/bench
	cp bench/peers/*.* $(BUNDLE)/peers/
	cp scripts/gpu-test $(BUNDLE)/test
	cp scripts/gpu-bench $(BUNDLE)/bench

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
