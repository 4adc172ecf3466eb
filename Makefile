# Any Python with venv. It only installs uv, which provides the one in .python-version.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
BENCH_JSON ?= .benchmarks/latest.json
BENCH_PAGE ?= docs/benchmarks.md
SAVED ?= .benchmarks/saved.json
# `cpu` asks PyTorch's own index for its CPU build. `pip` takes PyPI's, on Linux the CUDA build.
TORCH ?= cpu

# Python compiles a module when it is first imported, and most of torch never is. It must be
# allowed to cache the bytecode, which uv does not write, or every import would compile again.
unexport PYTHONDONTWRITEBYTECODE
LOCAL_UV := .venv-uv/bin/uv
UV := $(if $(shell command -v uv),uv,$(LOCAL_UV))
UV_PREREQUISITE := $(filter $(LOCAL_UV),$(UV))
INSTALL := $(UV) pip install --quiet --python $(BIN)/python --constraints constraints.txt
PYTHON_VERSION := $(shell cat .python-version)
NAMED_EXTRAS := $(foreach name,nutpie numpyro,$(if $(findstring $(name),$(ARGS)),$(VENV)/extra-$(name)))

.PHONY: run test lint install bench bench-compare error-rates constraints stan libraries

run: $(VENV)/runnable $(NAMED_EXTRAS)
	$(BIN)/sampler-compare run $(ARGS)

test: lint
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -p no:benchmark -n 2 --dist worksteal $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	mkdir -p $(dir $(BENCH_JSON))
	$(BIN)/pytest bench --benchmark-json=$(BENCH_JSON) --benchmark-quiet $(ARGS)
	$(BIN)/python -m bench.table $(BENCH_JSON) $(BENCH_PAGE)

bench-compare: install
	$(BIN)/python -m bench.regressions $(SAVED) $(BENCH_JSON)

error-rates: install
	$(BIN)/python -m bench.error_rates $(ARGS)

# uv also writes a lock file, which would tie the project to one index's URLs.
constraints: | $(UV_PREREQUISITE)
	$(UV) export --quiet --upgrade --all-extras --no-emit-project --no-hashes --no-annotate --no-header --output-file constraints.txt
	rm uv.lock

install: $(VENV)/installed

$(VENV)/installed: $(VENV)/runnable
	@echo "Installing the optional backends and the tools for development."
	$(INSTALL) --editable '.[dev,nutpie,numpyro,dask]'
ifdef PYTHONDONTWRITEBYTECODE # outside make, no bytecode would be cached
	-$(BIN)/python -m compileall -qq -j 0 $(VENV)/lib
endif
	touch $@

$(VENV)/extra-%: $(VENV)/runnable
	$(INSTALL) --editable '.[$*]'
	touch $@

$(VENV)/runnable: .python-version pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg $(UV_PREREQUISITE)
	@$(BIN)/python --version | grep -qF 'Python $(PYTHON_VERSION).' \
	  || { echo "$(VENV) does not have Python $(PYTHON_VERSION); remove it, or set VENV to a new directory." >&2; exit 1; }
	@echo "Installing the pinned libraries and compiling the Stan program. This is done once."
	$(INSTALL) cmdstanpy filelock platformdirs py-rattler
	@$(MAKE) --no-print-directory --jobs 2 stan libraries
	touch $@

# torch.compile needs Python.h. A distribution's Python may lack it; uv's own builds have it.
$(VENV)/pyvenv.cfg: | $(UV_PREREQUISITE)
	$(UV) venv --quiet --seed $(VENV)
	@test -f "$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h" \
	  || { rm -r $(VENV) && $(UV) venv --quiet --seed --managed-python $(VENV); }

# From outside the checkout, where pyenv's python3 would demand the version in .python-version.
$(LOCAL_UV):
	cd / && $(PYTHON) -m venv '$(CURDIR)/.venv-uv' \
	  || { echo "$(PYTHON) could not create an environment for uv; install uv, or Python's venv module." >&2; exit 1; }
	.venv-uv/bin/python -m pip install --quiet --constraint constraints.txt uv

# Side by side, since each keeps one core busy. A failure shows again in Stan's row of a run.
stan:
	-$(BIN)/python -m backends.cmdstan stan/model.stan

libraries:
ifeq ($(TORCH) $(shell uname),cpu Linux)
	@$(INSTALL) --no-deps --torch-backend cpu torch 2>/dev/null \
	  || echo "torch's CPU build could not be downloaded, so uv will take the default one, of several GB."
endif
	$(INSTALL) --editable .
