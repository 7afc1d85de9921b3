# `docker compose up -d` serves on 127.0.0.1:8080. Settings go in a file `.env` beside this one: see docs/deployment.md.

x-isadex: &isadex
  build:
    context: .
    args:
      - BUILD_IMAGE
      - RUNTIME_IMAGE
  image: isadex
  pull_policy: never
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  isadex:
    <<: *isadex
    ports:
      - "${ISADEX_PUBLISH:-127.0.0.1:8080}:8080"
    env_file:
      - path: .env
        required: false
    # The image's own, whatever `.env` says: the port, the volume and the health check rely on them.
    environment:
      ISADEX_LISTEN: 0.0.0.0:8080
      ISADEX_STATE: /var/lib/isadex
    volumes:
      - state:/var/lib/isadex
    restart: unless-stopped
    # Longer than --shutdown-timeout.
    stop_grace_period: 30s
    logging:
      driver: json-file
      options: { max-size: 10m, max-file: "5" }

  # One-off: ISADEX_INPUT=~/llvm-project docker compose run --rm ingest --source /input
  ingest:
    <<: *isadex
    profiles: [ingest]
    entrypoint: [/usr/local/bin/isadex, ingest]
    command: [--help]
    network_mode: none
    healthcheck:
      disable: true
    volumes:
      - state:/var/lib/isadex
      - type: bind
        source: ${ISADEX_INPUT:-.}
        target: /input
        read_only: true

volumes:
  state:
