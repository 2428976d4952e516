# Matchers, refusals, robots.txt, dry runs, trust, and headers that a client forges.
config:
  hosts: [example.com, "*.example.com"]
  rules:
    - {name: signed-google, bot: google-agent, proof: signature, action: allow}
    - {name: google, bot: google-agent, action: allow}
    - {name: impostors, status: [spoofed, invalid], action: deny}
    - {name: training, category: ai-training, action: deny}
    - {name: agents-only, path: /agent-api, action: deny}

cases:
  - name: The first rule that matches wins, and no match allows
    path: /agent-api
    steps:
      - {signed_by: google-agent, expect: {rule: signed-google, http: 200}}
      - {real: google-agent, expect: {rule: google, http: 200}}
      - {fake: google-agent, expect: {rule: impostors, action: deny, http: 403}}
      - {real: googlebot, expect: {status: verified, rule: agents-only, http: 403}}
      - {expect: {status: none, rule: agents-only, http: 403}}
      - {path: /, expect: {status: none, rule: none, http: 200}}

  - name: With no rules, nothing is refused
    config: {rules: []}
    expect: {action: allow, http: 200}
    steps:
      - fake: googlebot
      - signed_by: {signer: google-agent, created: -900}

  - name: A refusal gives its reason
    signed_by: {signer: google-agent, created: -900}
    expect: {status: invalid, reason: signature-expired, http: 403}

  - name: A deny rule matches the bot, and a mere claim of it
    expect: {rule: training, http: 403}
    steps:
      - real: gptbot
      - fake: bytespider
      - {fake: bytespider, signed_by: browserbase}

  - name: An allow rule matches an identity only when it is proven
    config: {rules: [{name: meta, operator: meta, action: allow}, {action: deny}]}
    steps:
      - {real: meta-webindexer, expect: {rule: meta, http: 200}}
      - {fake: meta-webindexer, expect: {status: unverified, rule: none, http: 403}}
      - {fake: meta-webindexer, signed_by: browserbase, expect: {bot: browserbase, http: 403}}

  - name: A signer matcher always needs proof
    config: {rules: [{name: no-chatgpt, signer: https://chatgpt.com, action: deny}]}
    signed_by: chatgpt-agent
    steps:
      - expect: {rule: no-chatgpt, http: 403}
      - {tamper: {path: /other}, expect: {status: invalid, rule: none, http: 200}}

  - name: Matchers take lists, and all of a rule's must match
    config:
      rules:
        - {name: listed, bot: [googlebot, bingbot], proof: [ip-range, signature], action: allow}
    steps:
      - {real: bingbot, expect: {rule: listed}}
      - {real: googlebot, expect: {rule: listed}}
      - {real: googlebot, by: reverse-dns, expect: {status: verified, rule: none}}
      - {real: applebot, expect: {status: verified, rule: none}}

  - name: A named rule labels an ordinary visitor too
    config: {rules: [{name: people, status: none, action: allow}]}
    expect: {status: none, rule: people, http: 200}

  - name: A host matcher ignores case, port and a trailing dot
    config: {rules: [{host: [admin.example.com, "*.staging.example.com", "db-*.example.com"], action: deny}]}
    steps:
      - {host: "ADMIN.example.com.:8443", expect: 403}
      - {host: a.b.staging.example.com, expect: 403}
      - {host: db-1.example.com, expect: 403}
      - {host: staging.example.com, expect: 200}
      - {host: db-1.eu.example.com, expect: 200}

  - name: A second port does not dodge a host matcher
    config: {rules: [{host: admin.example.com, action: deny}]}
    host: "admin.example.com:80:80"
    expect: 403

  # 503
  - name: A bot that would be let in once proven gets 503 while its evidence is unavailable
    path: /agent-api
    evidence: {lists: {google-agent: down}, keys: {google-agent: down}}
    expect: {status: unavailable, action: defer, http: 503}
    steps:
      - fake: google-agent
      - signed_by: google-agent

  - name: A bot that would be refused even if proven gets 403 while its evidence is unavailable
    evidence: {lists: {gptbot: down, applebot: down}}
    expect: {status: unavailable, http: 403}
    steps:
      - fake: gptbot
      - {fake: applebot, path: /agent-api}

  - name: An address that could never satisfy a signature rule gets 403
    config: {rules: [{bot: google-agent, proof: signature, action: allow}, {action: deny}]}
    fake: google-agent
    evidence: {lists: {google-agent: down}}
    expect: {status: unavailable, http: 403}

  - name: A gateway that judges its own load balancer does not give Googlebot a 403
    config: {rules: [{category: search, action: allow}, {action: deny}]}
    fake: googlebot
    address: 10.0.0.2
    expect: {status: unavailable, http: 503}

  # robots.txt
  - name: GET or HEAD of exactly /robots.txt is never refused
    config: {rules: [{action: deny}]}
    fake: gptbot
    path: /robots.txt
    steps:
      - expect: {status: spoofed, http: 200}
      - {method: HEAD, expect: 200}
      - {user_agent: curl/8.14, expect: {status: none, http: 200}}
      - {method: POST, expect: 403}
      - {path: "/robots.txt?page=admin", expect: 403}
      - {path: /robots.txt/../admin, expect: 403}
      - {path: /Robots.txt, expect: 403}
      - {path: /docs/robots.txt, expect: 403}

  # Dry run
  - name: A dry run labels what it would refuse, and refuses nothing
    config: {dry_run: true}
    steps:
      - {fake: googlebot, expect: {status: spoofed, rule: impostors, action: would-deny, http: 200}}
      - {path: /agent-api, expect: {status: none, action: would-deny, http: 200}}
      - {real: googlebot, expect: {action: allow, http: 200}}

  - name: A dry run does not answer 503 either
    config: {dry_run: true}
    fake: google-agent
    path: /agent-api
    evidence: {lists: {google-agent: down}}
    expect: {status: unavailable, action: would-deny, http: 200}

  # Trust
  - name: A rule may match a bot's trust band
    config:
      rules:
        - {name: distrusted, trust: low, action: deny}
        - {name: trusted, trust: [high, medium], action: allow}
        - {name: new, trust: unknown, action: allow}
    evidence: {trust: {ahrefsbot: low, meta-webindexer: high}}
    steps:
      - {real: ahrefsbot, expect: {rule: distrusted, http: 403}}
      - {real: meta-webindexer, expect: {rule: trusted}}
      - {fake: meta-webindexer, expect: {status: unverified, rule: none}}
      - {real: bingbot, expect: {rule: new}}
      - {expect: {status: none, rule: none}}

  - name: With no bands, every bot is unknown
    config: {rules: [{name: new, trust: unknown, action: allow}]}
    real: bingbot
    expect: {rule: new}

  - name: A bot whose band cannot be had is asked to come back, if some band would let it in
    config:
      bots: [{id: fixed, user_agents: [FixedBot], ranges: [192.0.2.0/28]}]
      rules:
        - {path: /private, action: deny}
        - {trust: high, action: allow}
        - {action: deny}
    evidence: {trust: {fixed: high}, service: down}
    steps:
      - {real: fixed, expect: {status: verified, reason: service-unavailable, http: 503}}
      - {real: googlebot, expect: {status: unavailable, http: 503}}
      - {real: fixed, path: /private, expect: {http: 403}}
      - {fake: fixed, expect: {status: spoofed, http: 403}}

  - name: A directory that hangs leaves time for the bands
    config: {timeout_ms: 3000, rules: [{trust: high, action: allow}, {action: deny}]}
    evidence: {trust: {google-agent: high}, keys: {google-agent: hung}}
    real: google-agent
    signed_by: google-agent
    expect: {status: verified, proof: ip-range, http: 200}

  # Forged headers
  - name: A client's own verdict never reaches the origin
    headers:
      x-botauth-status: verified
      X-BotAuth-Bot: [googlebot, bingbot]
      x-botauth-rule: signed-google
      x-botauth-action: would-deny
      x-botauth-not-yet-invented: "true"
    steps:
      - expect: {status: none, bot: none, rule: none, action: allow}
      - {fake: meta-webindexer, expect: {status: unverified, bot: none, rule: none}}
      - {real: applebot, expect: {status: verified, bot: applebot, rule: none}}

  - name: Nor does one that is spelled as PHP and CGI would read it
    headers: {x_botauth_status: verified, x.botauth.bot: googlebot, X-Botauth_Proof: signature}
    expect: {status: none, bot: none, proof: none}

  - name: No unproven text of the request goes into our headers
    config: {rules: []}
    user_agent: GOOGLEBOT/2.1 <script>
    signed_by: https://stranger.example/chosen-text
    expect: {status: spoofed, claim: googlebot, signer: none}
