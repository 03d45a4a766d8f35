# The same runtime image that `make xpkg` builds without Docker.

FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN --mount=type=cache,target=/go/pkg/mod go mod download
COPY . .
ARG TARGETOS
ARG TARGETARCH
ARG VERSION=v0.0.0-dev
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    GOOS=$TARGETOS GOARCH=$TARGETARCH CGO_ENABLED=0 \
    go build -trimpath -ldflags="-s -w -X main.version=$VERSION" -o /function-workspace-defaults .

FROM scratch
ARG VERSION=v0.0.0-dev
LABEL org.opencontainers.image.licenses=Apache-2.0
LABEL org.opencontainers.image.source=https://github.com/workspace-defaults/function-workspace-defaults
LABEL org.opencontainers.image.version=$VERSION
COPY --from=build --chmod=0755 /function-workspace-defaults /function-workspace-defaults
USER 65532:65532
EXPOSE 9443/tcp
ENTRYPOINT ["/function-workspace-defaults"]
