# The build image needs Rust 1.95 and a C compiler. The other needs a glibc that is no older than the build image's.
ARG BUILD_IMAGE=docker.io/library/rust:1.95-slim-bookworm
ARG RUNTIME_IMAGE=docker.io/library/debian:bookworm-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /build
COPY . .
ENV CARGO_HOME=/cache/cargo CARGO_TARGET_DIR=/cache/target CARGO_PROFILE_RELEASE_STRIP=symbols
RUN --mount=type=cache,id=isadex,target=/cache \
    cargo build --release --locked --bin isadex \
    && install -D /cache/target/release/isadex /out/isadex \
    && mkdir -p /out/lib/isadex && touch /out/lib/isadex/ingest.lock

FROM ${RUNTIME_IMAGE}
LABEL org.opencontainers.image.title="isadex" \
      org.opencontainers.image.description="A GPU instruction set explorer" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /out/isadex /usr/local/bin/isadex
# A new volume takes its owner from this folder, if there is something in it.
COPY --from=build --chown=10001:10001 /out/lib/ /var/lib/
COPY LICENSE data/README.md static/fonts/LICENSE.txt /usr/share/doc/isadex/
USER 10001:10001
ENV ISADEX_LISTEN=0.0.0.0:8080 ISADEX_STATE=/var/lib/isadex
VOLUME /var/lib/isadex
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=5s --start-period=30s CMD ["/usr/local/bin/isadex", "health"]
ENTRYPOINT ["/usr/local/bin/isadex"]
CMD ["serve"]
