# From the root of the repository:
#   docker build -f deploy/Dockerfile -t botauth .                       the service
#   docker build -f deploy/Dockerfile --target envoy -t botauth-envoy .  Envoy with the filter

FROM rust:1.96-bookworm AS build
RUN rustup target add wasm32-unknown-unknown
WORKDIR /source
COPY . .
RUN make build

FROM envoyproxy/envoy:v1.36.2 AS envoy
COPY --from=build /source/dist/botauth.wasm /etc/botauth/botauth.wasm
COPY envoy/envoy.yaml /etc/envoy/envoy.yaml

FROM debian:bookworm-slim AS service
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 65532 -g 65532 /var/cache/botauth
COPY --from=build /source/dist/botauth /usr/local/bin/botauth
USER 65532:65532
ENV BOTAUTH_LISTEN=0.0.0.0:8053 BOTAUTH_CACHE_DIR=/var/cache/botauth
EXPOSE 8053
ENTRYPOINT ["botauth"]
CMD ["serve"]
