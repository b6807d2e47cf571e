# The long forms of tests that `make test` runs briefly.

.PHONY: interleavings chaos memory

SEED ?= 1
CHANGES ?= 20000

interleavings: ## Search the window's interleavings one disturbance deeper.
	go test -count=1 -timeout 1h -v ./runtime/window -run 'Interleaving|FaultyFilters' -disturbances 3

# The API server inherits GOGC, and spends less of its time collecting.
chaos: ## Make foreign changes under faults. CHANGES=n says how many, and SEED=n varies them.
	GOGC=400 go test -count=1 -timeout 2h -v ./test/chaos -run TestChaos -seed $(SEED) -objects 20 -burst 3 -changes $(CHANGES)

memory: ## Check that 10,000 objects, writes and events leave nothing behind.
	go test -count=1 -timeout 1h -v ./test/chaos -run TestMemory -churn 10000
