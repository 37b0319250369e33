# docker buildx build --platform linux/amd64,linux/arm64 --build-arg VERSION=v0.1.0 -t IMAGE .
# `make image` yields the same image without a container engine.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=dev
RUN --mount=type=cache,target=/root/.cache/go-build \
    go run ./hooks/tools/image --platforms "linux/$TARGETARCH" --version "$VERSION" --dir /image

FROM scratch
ARG VERSION=dev
LABEL org.opencontainers.image.source=https://github.com/davit-dev/davit
LABEL org.opencontainers.image.licenses=Apache-2.0
LABEL org.opencontainers.image.version=$VERSION
COPY --from=build /image /
ENV PATH=/
USER 65532:65532
ENTRYPOINT ["/davit"]
