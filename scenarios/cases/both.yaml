# A signature and a User-Agent in one request.
config:
  discover: true

cases:
  - name: A valid signature proves its signer, whatever the address
    fake: google-agent
    signed_by: google-agent
    expect: {status: verified, proof: signature, bot: google-agent, claim: none, reason: none}
    steps:
      - address: 203.0.113.5
      - address: 10.0.0.5

  - name: Among the bots that list a signer, the User-Agent picks
    signed_by: https://ahrefs.com
    steps:
      - {fake: ahrefssiteaudit, expect: {proof: signature, bot: ahrefssiteaudit, claim: none}}
      - {fake: ahrefsbot, expect: {proof: signature, bot: ahrefsbot, claim: none}}

  - name: A signature does not prove the User-Agent, which stays a claim
    signed_by: browserbase
    fake: bytespider
    expect: {status: verified, bot: browserbase, claim: bytespider}

  - name: A signed request whose User-Agent the address refutes is spoofed
    fake: googlebot
    expect: {status: spoofed, claim: googlebot, bot: none, signer: none, proof: none}
    steps:
      - signed_by: browserbase
      - signed_by: https://stranger.example
      - signed_by: google-agent

  - name: Naming the signer's own bot first does not hide another claim
    signed_by: google-agent
    user_agent: Mozilla/5.0 (compatible; Google-Agent; Googlebot/2.1)
    expect: {status: spoofed, claim: googlebot}

  - name: Nor does naming a bot that cannot be refuted
    signed_by: browserbase
    user_agent: Bytespider Googlebot/2.1
    expect: {status: spoofed, claim: googlebot}

  - name: Changing a bot's other fields does not change whom its signer proves
    config: {bots: [{id: ahrefssiteaudit, docs: "https://example.com/"}]}
    signed_by: https://ahrefs.com
    expect: {status: verified, bot: ahrefsbot}

  - name: A signed request whose other claim cannot be checked keeps its signer only
    signed_by: browserbase
    fake: gptbot
    evidence: {lists: {gptbot: down}}
    expect: {status: verified, bot: browserbase, claim: gptbot, reason: ranges-unavailable}

  - name: A real crawler that signs as an unlisted signer is still let in as itself
    config: {rules: [{name: search, bot: googlebot, action: allow}, {action: deny}]}
    real: googlebot
    signed_by: https://new-signer.example
    expect: {status: verified, rule: search, action: allow}

  - name: When a signature fails and the address verifies, the reason reports the failure
    real: google-agent
    signed_by: google-agent
    tamper: {path: /elsewhere}
    expect: {status: verified, proof: ip-range, bot: google-agent, signer: none, reason: signature-mismatch}

  - name: A failed signature earns nothing
    signed_by: google-agent
    tamper: {path: /elsewhere}
    expect: {status: invalid, claim: google-agent, bot: none, signer: none, proof: none, category: none}

  - name: The User-Agent's claim comes before the signer's
    fake: bytespider
    signed_by: {signer: google-agent, created: -900}
    expect: {status: invalid, claim: bytespider}

  - name: A directory that is down leaves the address check standing
    real: google-agent
    signed_by: google-agent
    evidence: {keys: {google-agent: down}}
    expect: {status: verified, proof: ip-range, reason: keys-unavailable}

  - name: Unavailable comes before invalid
    fake: google-agent
    signed_by: {signer: google-agent, created: -900}
    evidence: {lists: {google-agent: down}}
    expect: {status: unavailable, reason: [signature-expired, ranges-unavailable]}

  - name: Unavailable comes before spoofed
    fake: google-agent
    signed_by: google-agent
    evidence: {keys: {google-agent: down}}
    expect: {status: unavailable, reason: [keys-unavailable, address-not-in-ranges]}

  - name: Invalid comes before spoofed
    fake: google-agent
    signed_by: {signer: google-agent, created: -900}
    expect: {status: invalid, reason: [signature-expired, address-not-in-ranges]}

  - name: Spoofed comes before unverified
    fake: google-agent
    signed_by: {signer: google-agent, lifetime: 100000}
    expect: {status: spoofed, reason: [lifetime-too-long, address-not-in-ranges]}

  - name: An impostor can reach `unavailable` or `none`, and gains no privilege there
    config:
      rules:
        - {name: google, bot: googlebot, action: allow}
        - {status: spoofed, action: deny}
    evidence: {dns: {203.0.113.99: servfail}}
    steps:
      - {fake: googlebot, expect: {status: unavailable, bot: none, rule: none, action: allow}}
      - {user_agent: Goog1ebot/2.1, expect: {status: none, rule: none, action: allow}}
