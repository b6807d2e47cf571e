# The long forms of tests that `make test` runs briefly.

.PHONY: interleavings chaos memory

SEED ?= 1

interleavings: ## Search the window's interleavings one disturbance deeper.
	go test -count=1 -timeout 1h -v ./runtime/window -run 'Interleaving|FaultyFilters' -disturbances 3

# The API server inherits GOGC, and spends less of its time collecting.
chaos: ## Make 100,000 foreign changes under faults. SEED=n varies them.
	GOGC=400 go test -count=1 -timeout 2h -v ./test/chaos -run TestChaos -seed $(SEED) -objects 30 -burst 3 -changes 100000

memory: ## Check that 10,000 objects, writes and events leave nothing behind.
	go test -count=1 -timeout 1h -v ./test/chaos -run TestMemory -churn 10000
