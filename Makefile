SHELL := bash
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
# The tested releases. Add PIP_EXTRA_INDEX_URL for PyTorch's CPU index to avoid its CUDA build.
TORCH := torch==2.14.1 torchvision==0.29.1
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile
# Few of the libraries' files are ever imported, so each is compiled then, and kept.
unexport PYTHONDONTWRITEBYTECODE
# In the default mode, the checkout's own folder hides the package from scripts beside it.
EDITABLE := --config-settings editable_mode=compat --editable
# More workers than a small computer has cores, as the ROS tests mostly wait.
PYTEST := python -m pytest -n 3 --dist loadfile

# A sourced ROS is used as it is. Without one, ROS comes from wheels.
ifeq ($(ROS_DISTRO),)
ROS := $(VENV)/ros.sh
else
ROS := $(BIN)/activate
VENV_FLAGS := --system-site-packages
endif

.PHONY: demo install ros lint test

demo: install
	$(BIN)/meem-nav demo $(ARGS)

install: $(VENV)/compiled

ros: install $(ROS)
	@echo "Now run: source $(ROS)"

lint: $(VENV)/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test: $(VENV)/installed
	$(MAKE) -j 2 install lint
	$(MAKE) $(ROS)
	source $(ROS) && python -c "import nav2_msgs.action, tf2_msgs.msg" && $(PYTEST) $(ARGS)

$(BIN)/activate:
	$(PYTHON) -m venv $(VENV_FLAGS) $(VENV)

# The pip of Python 3.10 cannot give one package its own build settings.
$(VENV)/installed: setup.py | $(BIN)/activate
	$(PIP) "pip>=23.2"
	$(PIP) $(TORCH) $(EDITABLE) ".[mujoco]"
	touch $@

$(VENV)/compiled: $(VENV)/installed
	$(BIN)/python -m meem_nav.warm_up
	touch $@

$(VENV)/installed-test: $(VENV)/installed
	$(PIP) $(EDITABLE) ".[test]"
	touch $@

$(VENV)/ros.sh: $(shell find test/interfaces -type f) | $(VENV)/installed
	test/interfaces/build.sh $(VENV)
