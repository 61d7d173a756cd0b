# From the project's root: docker build -f deploy/Dockerfile -t bagl .
#
# BASE is the Debian system that builds the programs and lends them its libraries. The image holds
# nothing else of it.
ARG BASE=debian:bookworm-slim

FROM $BASE AS tools
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        make gcc g++ gfortran pkg-config libopenblas-serial-dev libmicrohttpd-dev libjansson-dev \
        libsqlite3-dev nettle-dev libseccomp-dev librandom123-dev libedit-dev libcsv-dev \
        liburiparser-dev \
        llvm-dev zlib1g-dev libzstd-dev nodejs npm ca-certificates busybox \
    && rm -rf /var/lib/apt/lists/*

FROM tools AS build
WORKDIR /source
COPY . .
# Behind a proxy that signs with its own authority, put its certificate in deploy/certificates.pem.
RUN if [ -s deploy/certificates.pem ]; then export NODE_EXTRA_CA_CERTS="$PWD/deploy/certificates.pem"; fi \
    && set -- build/bagld build/bagl-worker build/bagl-native \
    && make -j"$(nproc)" PLAYGROUND=1 CFLAGS=-O2 CXXFLAGS=-O2 "$@" \
    && strip "$@" \
    && deploy/collect /image "$@" /bin/busybox \
    && install -D -m 644 LICENSE /image/usr/share/doc/bagl/LICENSE \
    && mkdir -p /image/var/cache /volume/bagl

FROM scratch
COPY --from=build /image /
COPY --from=build --chown=65532:65532 /volume /var/cache
USER 65532:65532
ENV PATH=/usr/bin BAGLD_LISTEN=0.0.0.0:8080 BAGLD_CACHE=/var/cache/bagl/cache.db
VOLUME /var/cache/bagl
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=3s --start-period=5s \
    CMD ["busybox", "wget", "-q", "-Y", "off", "-O", "/dev/null", "http://127.0.0.1:8080/healthz"]
ENTRYPOINT ["/usr/bin/bagld"]
