FROM rust:1.95-slim-bookworm AS build
WORKDIR /build
COPY . .
RUN cargo build --release --locked --bin isadex

FROM debian:bookworm-slim
COPY --from=build /build/target/release/isadex /usr/local/bin/isadex
RUN useradd --system --uid 10001 isadex && install -d -o isadex /var/lib/isadex
USER isadex
ENV ISADEX_LISTEN=0.0.0.0:8080 ISADEX_STATE=/var/lib/isadex
VOLUME /var/lib/isadex
EXPOSE 8080
ENTRYPOINT ["isadex"]
CMD ["serve"]
