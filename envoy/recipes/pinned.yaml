# Pinned keys and ranges, with no service and no outside connection.
#
# Only what is listed here can be verified. Every other bot is `unverified`, never `spoofed`, and a
# signer's new key is unknown until you add it.

# Set these in the filter's config, and delete the botauth cluster.
botauth:
  service_cluster: null # Delete the key.
  bots:
    - id: partner
      operator: Partner Inc
      category: monitoring
      user_agents: [PartnerBot]
      signature_agents: [https://bots.partner.example]
      # The whole entry from the signer's key set, with its `kid` if it has one.
      keys: [{kty: OKP, crv: Ed25519, x: THE_PUBLIC_KEY}]
      ranges: [192.0.2.0/24, "2001:db8::/48"]
  rules:
    - {name: partner, bot: partner, action: allow}
    - {name: impostors, status: [spoofed, invalid], action: deny}
