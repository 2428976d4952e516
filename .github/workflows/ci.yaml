# Tests every change. A tag such as v0.1.0 also publishes a release, and two images in the
# repository's own package registry.
name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    # The binary needs a C library no older than the one that it was built with.
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run
      - run: scripts/with-tools rust cargo-deny -- cargo-deny check advisories
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: |
            dist/*.tar*
            dist/SHA256SUMS

  # Publishes the very archives that were tested.
  release:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - name: Publish
        run: |
          version=${GITHUB_REF_NAME#v}
          image=ghcr.io/${GITHUB_REPOSITORY,,}
          filter=dist/botauth-filter-$version.oci.tar
          test -f "$filter" || { echo "The tag is not the version in Cargo.toml."; exit 1; }
          docker build --file deploy/Dockerfile --tag "$image:$version" .
          docker run --rm "$image:$version" test
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker push "$image:$version"
          skopeo copy --preserve-digests "oci-archive:$filter" "docker://$image-filter:$version"
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
