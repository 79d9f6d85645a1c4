# The Tiltfile's image: a binary built outside, and the shell and tar that live reload needs.
FROM alpine:3.22
COPY deploy/tilt/reload /usr/local/bin/
COPY --chown=65532:65532 .tilt/bin /app
USER 65532:65532
ENTRYPOINT ["reload", "/app/reel"]
