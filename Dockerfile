FROM --platform=$BUILDPLATFORM golang:1.27.5 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags="-s -w" -o /out/reel ./cmd/reel && \
    mkdir /out/data

# There is no shell here. For `command` or `mcp` tools, copy /reel into an image that has their programs.
FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/reel /reel
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
ENV REEL_DATA=/data
EXPOSE 7470
ENTRYPOINT ["/reel"]
CMD ["serve", "--listen", "0.0.0.0:7470"]
