# Each recipe names the tools that it needs; scripts/with-tools finds or installs them.
WITH := scripts/with-tools
CARGO := $(WITH) rust -- cargo
TARGET := $(or $(CARGO_TARGET_DIR),target)
WASM := -p botauth-filter --target wasm32-unknown-unknown

.DEFAULT_GOAL := help
.PHONY: help demo test lint build run conformance bench bench-audit debug module fuzz soak alerts

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-16s %s\n", $$1, $$2}' Makefile

demo: debug ## Send a tour of bots and impostors through a real Envoy
	@$(WITH) envoy -- $(TARGET)/debug/demo

test: lint alerts debug ## Lint, then run every test, Envoy included
	$(WITH) rust envoy valkey-server -- cargo test --workspace --no-fail-fast

lint: fuzz/Cargo.lock ## Run rustfmt, clippy and shellcheck
	$(CARGO) fmt --all --check
	$(CARGO) clippy --workspace --all-targets --all-features -- -D warnings
	$(CARGO) clippy $(WASM) -- -D warnings
	$(WITH) rust -- rustfmt --edition 2024 --check tests/modules/*.rs
	for module in tests/modules/*.rs; do $(WITH) rust -- clippy-driver --edition 2024 --crate-type cdylib \
		--target wasm32-unknown-unknown --emit metadata --out-dir $(TARGET) -D warnings $$module || exit; done
	$(CARGO) fmt --manifest-path fuzz/Cargo.toml --check
	$(CARGO) clippy --manifest-path fuzz/Cargo.toml --target-dir $(TARGET) --no-default-features -- -D warnings
	$(WITH) shellcheck -- shellcheck .ci/run scripts/*

build: module ## Build dist/botauth and dist/botauth.wasm
	$(CARGO) build --release -p botauth
	mkdir -p dist
	install -m 755 $(TARGET)/release/botauth dist/botauth
	install -m 644 $(TARGET)/wasm32-unknown-unknown/wasm/botauth_filter.wasm dist/botauth.wasm

run: ## Guard a site: UPSTREAM=host:port HOSTS=example.com,www.example.com
	@scripts/run --check
	@$(MAKE) --no-print-directory build
	@$(WITH) envoy -- scripts/run $(SERVE_FLAGS)

conformance: ## Check against published vectors and lists: DATA=folder
	$(if $(DATA),,$(error Name the folder of test data, as in: make conformance DATA=path/to/data))
	$(CARGO) build --workspace --bins
	$(TARGET)/debug/conformance $(DATA)

bench: build ## Time the filter in a real Envoy, beside its peers
	BOTAUTH_TEST_BIN=dist/botauth $(WITH) rust envoy -- cargo bench -p botauth-tests --bench cost -- $(PARTS)

soak: build ## Flood Envoy with a million good and bad requests, and watch its memory
	BOTAUTH_TEST_BIN=dist/botauth $(WITH) rust envoy -- cargo bench -p botauth-tests --bench soak -- $(REQUESTS)

alerts:
	$(WITH) promtool -- promtool check rules envoy/alerts.yaml
	$(WITH) promtool -- promtool test rules envoy/alerts.test.yaml

fuzz: fuzz/Cargo.lock ## Fuzz each parser: SECONDS=600 for each, TARGETS="request robots"
	$(WITH) rust cargo-fuzz -- scripts/fuzz $(or $(SECONDS),600) $(TARGETS)

fuzz/Cargo.lock: Cargo.lock
	cp $< $@

bench-audit: ## Time `botauth audit` beside GoAccess, on 1 and 10 million lines
	$(CARGO) build --release -p botauth
	BOTAUTH_TEST_BIN=$(TARGET)/release/botauth $(CARGO) run --release -p botauth-tests --bin bench-audit -- $(SIZES)

.PHONY: dist test-gateways test-install lint-deploy check-manifests deny

dist: build ## Pack a tarball, and the filter's OCI image, into dist/
	$(WITH) rust -- scripts/dist

test-gateways: debug dist ## Test through nginx, Caddy, Traefik and Envoy 1.36, and test the archives
	$(WITH) rust envoy-1.36.2 valkey-server nginx caddy traefik skopeo -- \
		cargo test --workspace --features botauth-tests/gateways --test e2e -- --show-output

test-install: debug ## Install the last commit with `cargo install`, and test it through forward-auth
	$(CARGO) install --locked --git file://$(CURDIR) --root $(TARGET)/installed --force botauth
	BOTAUTH_TEST_BIN=$(TARGET)/installed/bin/botauth $(WITH) rust nginx caddy traefik -- \
		cargo test --workspace --features botauth-tests/gateways --test e2e gateways::forward_auth

lint-deploy: deny check-manifests ## Check the workflow, the Compose file, manifests and licences
	$(WITH) actionlint shellcheck -- actionlint
	$(WITH) docker-compose -- docker-compose --file deploy/compose.yaml config --quiet
	$(WITH) shellcheck -- shellcheck envoy/recipes/reload-on-crash

check-manifests: ## Validate the Kubernetes manifests: CRDS=folder
	$(WITH) etcd kube-apiserver kubectl -- scripts/check-manifests $(CRDS)

deny:
	$(WITH) rust cargo-deny -- cargo-deny --locked check licenses sources

# What the harness runs. Debug binaries build in a fraction of the time, and building them together
# compiles each dependency once.
debug: module
	$(CARGO) build --workspace --bins

module:
	$(CARGO) build $(WASM) --profile wasm
