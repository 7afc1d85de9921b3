services:
  isadex:
    build: .
    ports:
      - "127.0.0.1:8080:8080"
    volumes:
      - state:/var/lib/isadex
    read_only: true
    tmpfs:
      - /tmp
    restart: unless-stopped

volumes:
  state:
