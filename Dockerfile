FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
COPY cmd/firn/nosubstrait cmd/firn/nosubstrait
RUN go mod download
COPY . .
RUN make install PREFIX=/out

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl libstdc++6 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home firn \
    && install --directory --owner firn --group firn --mode 700 /data /key
COPY --from=build /out/bin/firn /usr/local/bin/firn
USER 10001

# The key that seals the stored secrets is made under /key, so a copy of the data does not hold it.
ENV FIRN_LISTEN=0.0.0.0:8484 \
    FIRN_LAKE_LISTEN=0.0.0.0:4566 \
    FIRN_DATA=/data \
    XDG_CONFIG_HOME=/key
VOLUME ["/data", "/key"]
EXPOSE 8484 4566

# The second try is for a server that was given a certificate.
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD curl --fail --silent http://127.0.0.1:8484/readyz || curl --fail --silent --insecure https://127.0.0.1:8484/readyz

ENTRYPOINT ["firn"]
CMD ["serve"]
