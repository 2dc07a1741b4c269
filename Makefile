# The everyday commands. CMake does the work, in $(BUILD).
#
#   make demo [MATRIX=file.mtx]   run three examples on the best device, or solve that system
#   make test                     run the tests; CTEST_FLAGS='-R name' picks some
#   make bench [BENCH=arguments]  measure sluice beside its peers
#   make install [PREFIX=folder]  install the libraries, the headers and the sluice command
#   make wheel [PYTHON=program]   build a manylinux wheel into dist/
#   make lint, make format        check the source, or lay it out
#   make deps                     install the optional drivers, peers and tools
BUILD ?= build
JOBS ?= $(shell nproc 2>/dev/null || echo 2)
CMAKE_FLAGS ?=
CTEST_FLAGS ?= -LE slow

generator = $(if $(wildcard $(BUILD)/CMakeCache.txt)$(CMAKE_GENERATOR),,$(if $(shell command -v ninja),-G Ninja))
build = cmake --build $(BUILD) --parallel $(JOBS)
MAKEFLAGS += --no-print-directory
.NOTPARALLEL:
.PHONY: all configure demo test bench install wheel lint format deps clean

all: configure
	@$(build)

# Every time, so that what `make deps` has added since is found.
configure:
	@cmake -S . -B $(BUILD) $(generator) --log-level=WARNING $(CMAKE_FLAGS) >/dev/null

demo: configure
	@$(build) --target cg multigrid decoder sluice_tool
	$(BUILD)/examples/cg $(if $(MATRIX),"$$MATRIX",--poisson 256)
	$(if $(MATRIX),,$(BUILD)/examples/multigrid)
	$(if $(MATRIX),,$(BUILD)/examples/decoder --steps 256)

test: all
	@sh scripts/test.sh $(BUILD) --parallel $(JOBS) $(CTEST_FLAGS)

bench: configure
	@$(build) --target sluice_bench
	$(BUILD)/bench/sluice-bench $(BENCH)

install: configure
	@$(build) --target sluice_installed
	cmake --install $(BUILD) $(if $(PREFIX),--prefix "$$PREFIX")

wheel:
	@CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) sh scripts/wheel.sh dist $(PYTHON)

lint: configure
	@sh scripts/lint.sh $(BUILD) $(JOBS)

format:
	@sh scripts/lint.sh --fix

deps:
	@sh scripts/deps.sh

clean:
	@test ! -f $(BUILD)/CMakeCache.txt || $(build) --target clean
