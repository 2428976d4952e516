# For nginx, Caddy and Traefik: botauth serve --config botauth.yaml

hosts: [example.com, "*.example.com"]
# The gateway sends the address that it holds to be the client's, so this stays as it is behind a
# load balancer too.
client_address: connection
# Refuses nothing, and labels what it would refuse with x-botauth-action. Turn it off once only
# what you mean to refuse has that label.
dry_run: true
rules:
  - {name: signed-google, bot: google-agent, proof: signature, action: allow}
  # Google signs only some requests; the rest are proven by address.
  - {name: google, bot: google-agent, action: allow}
  - {name: impostors, status: [spoofed, invalid], action: deny}
