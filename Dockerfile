FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
ARG VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /topicsync ./cmd/topicsync

FROM alpine:3.23
# Git serves repositories at a local path, and the demo. tini reaps what Git leaves running.
RUN apk add --no-cache ca-certificates git tini \
    && addgroup -S -g 65532 topicsync \
    && adduser -S -u 65532 -G topicsync -h /var/cache/topicsync topicsync
COPY --from=build /topicsync /usr/local/bin/topicsync
COPY LICENSE /usr/share/licenses/topicsync/LICENSE
# Puts the default cacheDir under /var/cache/topicsync.
ENV XDG_CACHE_HOME=/var/cache
USER 65532:65532
EXPOSE 8642
ENTRYPOINT ["/sbin/tini", "--", "topicsync"]
CMD ["run"]
