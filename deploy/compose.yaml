# Envoy with the filter on port 8080, the service, and a stand-in site that echoes each request:
#   docker compose -f deploy/compose.yaml up --build
#
# The three share Envoy's network, so the loopback addresses in envoy/envoy.yaml hold, and nothing
# but port 8080 can be reached from outside.

name: botauth

services:
  envoy:
    build: {context: .., dockerfile: deploy/Dockerfile, target: envoy}
    ports: ["8080:8080"]
    volumes: ["../envoy/envoy.yaml:/etc/envoy/envoy.yaml:ro"]
    restart: unless-stopped

  botauth:
    build: {context: .., dockerfile: deploy/Dockerfile, target: service}
    network_mode: service:envoy
    environment:
      BOTAUTH_LISTEN: 127.0.0.1:8053
    volumes: ["cache:/var/cache/botauth"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

  # Put your own site here, listening on port 3000.
  site:
    image: traefik/whoami:v1.11
    command: ["--port", "3000"]
    network_mode: service:envoy
    restart: unless-stopped

volumes:
  cache:
