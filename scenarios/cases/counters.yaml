# `limit` and `single_use`, and the counter store that both rest on.
config:
  bots:
    - {id: alpha, signature_agents: [https://alpha.example]}
    - {id: beta, signature_agents: [https://beta.example]}
  rules:
    - {name: checkout, path: /checkout, single_use: true, action: allow}
    - {name: signed-only, path: /checkout, action: deny}
    - {name: search-page, path: /search, action: limit, per_minute: 1}
    - {name: seo, category: seo, action: limit, per_minute: 2}

cases:
  - name: A limit does not carry a mere claim past a deny that visitors meet
    config:
      rules:
        - {name: seo, category: seo, action: limit, per_minute: 60}
        - {name: agents-only, path: /agent-api, action: deny}
    path: /agent-api
    steps:
      - {fake: dotbot, expect: {rule: agents-only, http: 403}}
      - {fake: dotbot, path: /, expect: {rule: seo, http: 200}}
      - {real: ahrefsbot, expect: {rule: seo, http: 200}}

  - name: Past its limit a bot gets 429
    real: ahrefsbot
    steps:
      - {repeat: 2, expect: {rule: seo, http: 200}}
      - {repeat: 2, expect: {status: verified, reason: rate-limited, action: limit, http: 429}}
      - {path: /robots.txt, expect: 200}

  - name: A limit starts again after a minute
    real: ahrefsbot
    steps:
      - {repeat: 2, expect: 200}
      - {wait: 59, expect: 429}
      - {wait: 1, expect: 200}

  - name: A limit counts by rule and by bot
    steps:
      - {real: ahrefsbot, repeat: 2, expect: 200}
      - {real: barkrowler, repeat: 2, expect: 200}
      - {real: ahrefsbot, path: /search, expect: {rule: search-page, http: 200}}
      - {real: ahrefsbot, path: //Search, expect: {rule: search-page, http: 429}}

  - name: Impostors are limited too, and do not spend the real bot's allowance
    steps:
      - {fake: ahrefsbot, repeat: 2, expect: 200}
      - {fake: ahrefsbot, expect: 429}
      - {real: ahrefsbot, repeat: 2, expect: 200}

  - name: People are not limited
    path: /search
    repeat: 3
    expect: 200

  - name: A dry run labels what it would limit
    config: {dry_run: true}
    real: ahrefsbot
    steps:
      - {repeat: 2, expect: allow}
      - expect: {action: would-limit, http: 200}

  - name: A single-use rule accepts each signature once
    path: /checkout
    signed_by: alpha
    steps:
      - {repeat: 2, expect: {rule: checkout, http: 200}}
      - {replay: true, expect: {reason: signature-replayed, http: 429}}

  - name: A signature is remembered until it expires
    path: /checkout
    signed_by: {signer: alpha, lifetime: 3600}
    steps:
      - expect: 200
      - {wait: 3660, replay: true, expect: 429}
      - {wait: 1, replay: true, expect: {status: invalid, http: 403}}

  - name: Renaming a signature does not make it new
    path: /checkout
    at: 2026-12-01T09:00:00Z
    steps:
      - {signed_by: {signer: alpha, form: quoted, nonce: false}, expect: 200}
      - {signed_by: {signer: alpha, form: quoted, nonce: false, label: renamed}, expect: 429}
      - {signed_by: {signer: beta, form: quoted, nonce: false}, expect: 200}

  - name: Elsewhere a signature may be used again
    signed_by: alpha
    expect: {status: verified, http: 200}
    steps:
      - path: /catalog
      - replay: true

  - name: A single-use rule matches signatures only
    path: /checkout
    real: google-agent
    expect: {status: verified, rule: signed-only, http: 403}

  - name: Without the counter store, a limit allows and single use answers 503
    evidence: {counters: down}
    steps:
      - {real: ahrefsbot, repeat: 3, expect: {reason: counter-unavailable, http: 200}}
      - {signed_by: alpha, path: /checkout, expect: {reason: counter-unavailable, http: 503}}
