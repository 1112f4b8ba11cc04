# `make bench` in the folder above sets up Segue's environment, and then runs this.
# SAMPLES=1 halves the turns. OPTIONS go to one part: OPTIONS="--only segue --calls 60 80 120".
# PYTHON has Segue. The first run installs the peers in PEERS, at the versions in peers.lock.
PYTHON ?= ../.venv/bin/python
PEERS ?= .peers
SAMPLES ?= 2

PARTS := latency mixed streaming density tokens growth embedded
RUN = $(PYTHON) -m bench --peers $(PEERS) --samples $(SAMPLES)

.PHONY: all $(PARTS) report lock
.NOTPARALLEL:

all: $(PEERS)/.ready
	$(RUN) $(PARTS) report

latency mixed streaming density: $(PEERS)/.ready

$(PARTS) report:
	$(RUN) $@ $(OPTIONS)

$(PEERS)/.ready: peers.lock
	$(PYTHON) -m uv venv --quiet --allow-existing --python $(PYTHON) $(PEERS)
	$(PYTHON) -m uv pip install --quiet --python $(PEERS) --no-deps --requirement peers.lock
	touch $@

lock:
	$(PYTHON) -m uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--output-file peers.lock peers.in
