name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions: {}

jobs:
  verify:
    uses: ./.github/workflows/ci.yaml
    permissions:
      contents: read

  release:
    needs: verify
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
      # Sigstore certifies this workflow's identity, so there is no signing key to keep.
      id-token: write
    env:
      VERSION: ${{ github.ref_name }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # A release takes nothing from a cache that another run has written.
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
          cache: false
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - name: Build the packages, binaries, bills of materials and checksums
        run: |
          make xpkg sbom
          test/tools/get cosign crane
      - name: Sign the checksums
        run: |
          "$(test/tools/get cosign)" sign-blob --yes --bundle _output/dist/SHA256SUMS.sigstore.json _output/dist/SHA256SUMS
      - name: Push and sign the package
        env:
          TOKEN: ${{ github.token }}
        run: |
          repository=ghcr.io/${GITHUB_REPOSITORY,,}
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          make push REPOSITORY="$repository"
          digest=$("$(test/tools/get crane)" digest "$repository:$VERSION")
          cosign=$(test/tools/get cosign)
          "$cosign" sign --yes --recursive "$repository@$digest"
          # Crossplane verifies only the older format, which a signing config rules out.
          "$cosign" sign --yes --recursive --new-bundle-format=false --use-signing-config=false "$repository@$digest"
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          flags=(--verify-tag --generate-notes)
          [[ $VERSION != *-* ]] || flags+=(--prerelease)
          gh release create "$VERSION" "${flags[@]}" _output/dist/*
