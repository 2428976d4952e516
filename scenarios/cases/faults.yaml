# Faults that other verifiers have shipped. Every case here must also run through Envoy.
config:
  discover: true
  bots:
    - {id: alpha, signature_agents: [https://alpha.example]}
    - {id: beta, signature_agents: [https://beta.example]}

cases:
  - name: A valid signature that covers nothing, or not the authority, is invalid
    expect: {status: invalid, reason: target-not-covered}
    steps:
      - signed_by: {signer: alpha, input: "sig1=();{required}"}
      - signed_by: {signer: alpha, covers: ["@method", "@path", host]}

  - name: A signature with wrong times, or with no key id, is invalid
    steps:
      - signed_by: {signer: alpha, created: -900}
        expect: {status: invalid, reason: signature-expired}
      - signed_by: {signer: alpha, created: 900}
        expect: {status: invalid, reason: signature-not-yet-valid}
      - signed_by:
          signer: alpha
          lifetime: 5
          input: sig1=("@authority" "signature-agent");created={expires};expires={created};keyid="{keyid}";tag="web-bot-auth"
        expect: {status: invalid, reason: expires-before-created}
      - signed_by:
          signer: alpha
          input: sig1=("@authority" "signature-agent");created={created};expires={expires};tag="web-bot-auth"
        expect: {status: invalid, reason: parameter-missing}

  - name: A component that is listed twice is invalid
    signed_by:
      signer: alpha
      covers: ["@authority", "@authority"]
      base: |
        "@authority": example.com
        "@authority": example.com
        "signature-agent";key="sig1": "https://alpha.example"
        "@signature-params": {params}
    expect: {status: invalid, reason: component-repeated}

  - name: A covered header that is absent is not an empty one
    headers: {x-tenant: ""}
    signed_by: {signer: alpha, covers: ["@authority", x-tenant]}
    tamper: {headers: {x-tenant: []}}
    expect: {status: invalid, reason: component-missing}

  - name: A Signature-Agent that is not covered is not believed
    signed_by: {signer: alpha, input: 'sig1=("@authority");{required}'}
    expect: {status: unverified, reason: agent-missing, bot: none, signer: none}

  - name: Covering one member and signing with the other's key is credited to neither
    headers: {signature-agent: 'a="https://alpha.example", b="https://beta.example"'}
    evidence: {keys: {alpha: [alpha], beta: [beta]}}
    signed_by: {signer: beta, label: b, covers: ["@authority", 'signature-agent;key="a"']}
    expect: {status: unverified, reason: key-unknown, bot: none, signer: none}

  - name: A key that was learned from one directory does not sign for another
    evidence: {keys: {alpha: [alpha], beta: [beta]}}
    steps:
      - signed_by: alpha
        expect: {status: verified, bot: alpha}
      - signed_by: {signer: beta, key: alpha}
        expect: {status: unverified, reason: key-unknown, bot: none, signer: none}

  - name: A `kid` in one directory is not the same `kid` in another
    evidence: {keys: {alpha: [{key: alpha, jwk: {kid: main}}], beta: [{key: beta, jwk: {kid: main}}]}}
    steps:
      - signed_by: {signer: alpha, keyid: main}
        expect: {status: verified, bot: alpha}
      - signed_by: {signer: beta, key: alpha, keyid: main}
        expect: {status: invalid, reason: signature-mismatch, bot: none}

  - name: A key set below an origin never has the origin's identity
    config: {rules: [{name: trusted, signer: https://alpha.example, action: allow}]}
    steps:
      - signed_by: https://alpha.example/user/keys
        expect: {status: verified, signer: https://alpha.example/user/keys, bot: none, rule: none}
      - signed_by: https://alpha.example/user/.well-known/http-message-signatures-directory
        expect: {status: verified, bot: none, rule: none}

  - name: A directory's second key verifies, by kid and by thumbprint
    evidence: {keys: {alpha: [first, second]}}
    expect: {status: verified, bot: alpha}
    steps:
      - signed_by: {signer: alpha, key: second, keyid: kid}
      - signed_by: {signer: alpha, key: second, keyid: thumbprint}

  - name: Parameters may be unknown or in any order, and `alg` may be absent
    signed_by:
      signer: alpha
      input: sig1=("signature-agent" "@authority");tag="web-bot-auth";zone=eu;keyid="{keyid}";expires={expires};retry;created={created}
      base: |
        "signature-agent": sig1="https://alpha.example"
        "@authority": example.com
        "@signature-params": {params}
    expect: {status: verified, bot: alpha}

  - name: An `alg` that contradicts the key is invalid
    signed_by:
      signer: alpha
      input: sig1=("@authority" "signature-agent");{required};alg="ecdsa-p256-sha256"
    expect: {status: invalid, reason: algorithm-mismatch}

  - name: The authority is in lower case, and loses port 443 but not port 80
    expect: verified
    steps:
      - host: Example.COM:443
        signed_by:
          signer: alpha
          covers: ["@authority", "@target-uri"]
          base: |
            "@authority": example.com
            "@target-uri": https://example.com/
            "signature-agent";key="sig1": "https://alpha.example"
            "@signature-params": {params}
      - host: example.com:80
        signed_by:
          signer: alpha
          covers: ["@authority"]
          base: |
            "@authority": example.com:80
            "signature-agent";key="sig1": "https://alpha.example"
            "@signature-params": {params}

  - name: An unreadable signature from the bot's own list is verified by its address
    real: duckduckbot
    headers: {signature-agent: https://bot.duckduckgo.com, signature-input: "sig1=(", signature: "?"}
    expect: {status: verified, proof: ip-range, bot: duckduckbot, reason: signature-malformed}

  - name: Google's cloud customers and Translate are not Googlebot
    fake: googlebot
    evidence:
      dns:
        198.51.100.1: [1.100.51.198.bc.googleusercontent.com]
        1.100.51.198.bc.googleusercontent.com: [198.51.100.1]
        198.51.100.2: [198-51-100-2.gae.googleusercontent.com]
        198-51-100-2.gae.googleusercontent.com: [198.51.100.2]
        198.51.100.3: [google-proxy-198-51-100-3.google.com]
        google-proxy-198-51-100-3.google.com: [198.51.100.3]
    expect: {status: spoofed, claim: googlebot}
    steps:
      - address: 198.51.100.1
      - address: 198.51.100.2
      - address: 198.51.100.3

  - name: A name that only looks like Googlebot's gets no forward query
    fake: googlebot
    evidence:
      dns:
        198.51.100.1: [x.evilgooglebot.com]
        x.evilgooglebot.com: [198.51.100.1]
        198.51.100.2: [googlebot.com.evil.example]
        googlebot.com.evil.example: [198.51.100.2]
    expect: {status: spoofed, unasked: [x.evilgooglebot.com, googlebot.com.evil.example]}
    steps:
      - address: 198.51.100.1
      - address: 198.51.100.2

  - name: A matching name must resolve, and to the same address
    fake: googlebot
    evidence:
      dns:
        198.51.100.1: [nowhere.googlebot.com]
        198.51.100.2: [elsewhere.googlebot.com]
        elsewhere.googlebot.com: [198.51.100.200]
    expect: spoofed
    steps:
      - address: 198.51.100.1
      - address: 198.51.100.2

  - name: One and the same name must both match and resolve back
    fake: googlebot
    evidence:
      dns:
        203.0.113.99: [crawl-1.googlebot.com, host.evil.example]
        crawl-1.googlebot.com: [198.51.100.1]
        host.evil.example: [203.0.113.99]
    expect: spoofed

  - name: One good name of two is enough, in either order and in any case
    fake: googlebot
    evidence:
      dns:
        198.51.100.1: [stale.googlebot.com, Crawl-1.GoogleBot.COM]
        crawl-1.googlebot.com: [198.51.100.1]
        198.51.100.2: [crawl-2.googlebot.com., host.example]
        crawl-2.googlebot.com: [198.51.100.2]
    expect: {status: verified, proof: reverse-dns}
    steps:
      - address: 198.51.100.1
      - address: 198.51.100.2

  - name: A DNS failure gives no privilege, and no 403
    config: {rules: [{name: google, bot: googlebot, action: allow}, {action: deny}]}
    fake: googlebot
    evidence:
      dns:
        198.51.100.1: servfail
        198.51.100.2: [crawl-2.googlebot.com]
        crawl-2.googlebot.com: servfail
        198.51.100.3: timeout
    expect: {status: unavailable, reason: dns-unavailable, bot: none, rule: none, http: 503}
    steps:
      - address: 198.51.100.1
      - address: 198.51.100.2
      - {address: 198.51.100.3, expect: {status: unavailable, bot: none, rule: none, http: 503}}

  - name: The IPv6-mapped form of an IPv4 address is that address
    fake: googlebot
    evidence:
      lists: {googlebot: [198.51.100.0/28]}
      dns: {198.51.100.77: [crawl-77.googlebot.com], crawl-77.googlebot.com: [198.51.100.77]}
    steps:
      - {address: "::ffff:198.51.100.7", expect: {status: verified, proof: ip-range}}
      - {address: "::ffff:198.51.100.77", expect: {status: verified, proof: reverse-dns}}

  - name: An IPv6 crawler is confirmed, and its neighbour in the /64 is not
    steps:
      - real: googlebot
        by: reverse-dns
        address: "2001:db8:1:2::10"
        expect: {status: verified, proof: reverse-dns}
      - {fake: googlebot, address: "2001:db8:1:2::11", expect: spoofed}

  - name: A client's own X-Forwarded-For proves nothing
    fake: googlebot
    evidence: {lists: {googlebot: [198.51.100.0/28]}}
    headers: {x-forwarded-for: 198.51.100.7, x-real-ip: 198.51.100.7, forwarded: for=198.51.100.7}
    expect: spoofed

  - name: Nor does it under Envoy's default settings, which believe it
    real: googlebot
    via: header
    expect: {status: unavailable, reason: address-from-header, bot: none}

  - name: Nor does it behind a load balancer
    config: {client_address: forwarded}
    fake: googlebot
    evidence: {lists: {googlebot: [198.51.100.0/28]}}
    headers: {x-forwarded-for: 198.51.100.7}
    expect: spoofed

  - name: A list that comes back empty, as a page or absurdly wide leaves the last good one, a /16
    evidence:
      lists: {gptbot: [198.18.0.0/16], oai-searchbot: [198.18.0.0/16], chatgpt-user: [198.18.0.0/16]}
    address: 198.18.200.1
    expect: {status: verified, proof: ip-range}
    steps:
      - fake: gptbot
      - fake: oai-searchbot
      - fake: chatgpt-user
      - wait: 7200
        evidence:
          lists:
            gptbot: []
            oai-searchbot: {body: "<html><body>Blocked: 203.0.113.99</body></html>"}
            chatgpt-user: [0.0.0.0/0]
        fake: gptbot
      - fake: oai-searchbot
      - fake: chatgpt-user
      - {fake: gptbot, address: 203.0.113.99, expect: &no_miss {status: unavailable, reason: ranges-unavailable}}
      - {fake: oai-searchbot, address: 203.0.113.99, expect: *no_miss}
      - {fake: chatgpt-user, address: 203.0.113.99, expect: *no_miss}

  - name: A comparison is not a claim
    steps:
      - {user_agent: TelegramBot (like TwitterBot), expect: {claim: telegrambot}}
      - {user_agent: Reader/1.0 like Googlebot, expect: {status: none, claim: none}}

  - name: What runs on a user's own device is never spoofed
    expect: {status: unverified, reason: methods-incomplete}
    steps:
      - user_agent: Mozilla/5.0 (Macintosh) Safari/601.2.4 facebookexternalhit/1.1 Facebot Twitterbot/1.0
      - user_agent: Claude-User (claude-code/2.4.0; +https://support.anthropic.com/)
      - user_agent: Mozilla/5.0 (Linux; Android 11) Chrome/141.0.0.0 Mobile Safari/537.36 Chrome-Lighthouse

  - name: Phones and apps with a bot's name in theirs are not bots
    expect: {status: none, claim: none}
    steps:
      - user_agent: Mozilla/5.0 (Linux; Android 13; CUBOT KingKong 9) Chrome/141.0.0.0 Mobile Safari/537.36
      - user_agent: Mozilla/5.0 (iPhone; CPU iPhone OS 19_1 like Mac OS X) Mobile/15E148 [Pinterest/iOS]
      - user_agent: Mozilla/5.0 (Linux; Android 15) Chrome/141.0.0.0 Mobile DuckDuckGo/5 Safari/537.36
      - user_agent: Mozilla/5.0 (Linux; Android 15) YandexSearch/25.10 YandexSearchBrowser/25.10 YaBrowser/25.10

  - name: An App Engine app that calls itself Googlebot is only App Engine
    real: appengine-google
    user_agent: "Googlebot/2.1 AppEngine-Google; (+http://code.google.com/appengine; appid: s~mine)"
    expect: {status: verified, bot: appengine-google, category: other}
