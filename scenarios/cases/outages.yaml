# Evidence that cannot be had: sources and a service that are down, slow or absent.
config:
  bots:
    - {id: alpha, signature_agents: [https://alpha.example]}
    - {id: fixed, user_agents: [FixedBot], ranges: [192.0.2.0/28]}

cases:
  - name: A directory that is down leaves its signatures unavailable
    signed_by: alpha
    evidence: {keys: {alpha: down}}
    expect: {status: unavailable, reason: keys-unavailable, claim: alpha, bot: none}

  - name: So does one that answers with a web page
    signed_by: alpha
    evidence: {keys: {alpha: {body: "<!doctype html><title>Welcome</title>"}}}
    expect: {status: unavailable, reason: keys-unavailable}

  - name: No request waits for a directory past the timeout
    config: {timeout_ms: 300}
    signed_by: alpha
    evidence: {keys: {alpha: hung}}
    expect: {status: unavailable, reason: lookup-timeout}

  - name: The last good keys serve for 24 hours more
    signed_by: alpha
    steps:
      - expect: verified
      - {evidence: {keys: {alpha: down}}, wait: 86000, expect: verified}
      - {wait: 1000, expect: {status: unavailable, reason: keys-unavailable}}

  - name: A list that is down can neither prove nor refute
    fake: gptbot
    evidence: {lists: {gptbot: down}}
    expect: {status: unavailable, reason: ranges-unavailable, claim: gptbot}

  - name: While a list is down DNS can prove, but not refute
    evidence: {lists: {googlebot: down}}
    steps:
      - {real: googlebot, by: reverse-dns, expect: {status: verified, proof: reverse-dns}}
      - {fake: googlebot, expect: {status: unavailable, reason: ranges-unavailable}}

  - name: A list that hangs leaves time for DNS
    config: {timeout_ms: 8000}
    evidence: {lists: {googlebot: hung}}
    real: googlebot
    by: reverse-dns
    expect: {status: verified, proof: reverse-dns}

  - name: One of a bot's two lists being down is enough to rule `spoofed` out
    fake: storebot-google
    evidence: {lists: {adsbot-google: down}}
    expect: {status: unavailable, reason: ranges-unavailable}

  - name: A failed forward query does not hide a name that confirms
    fake: googlebot
    evidence:
      dns:
        203.0.113.99: [a.googlebot.com, b.googlebot.com]
        a.googlebot.com: servfail
        b.googlebot.com: [203.0.113.99]
    expect: verified

  - name: The last good list verifies hits for 7 days
    real: gptbot
    steps:
      - expect: verified
      - {evidence: {lists: {gptbot: down}}, wait: 600000, expect: verified}
      - {wait: 10000, expect: {status: unavailable, reason: ranges-unavailable}}

  - name: With the service down, visitors pass and claims are unavailable
    evidence: {service: down}
    steps:
      - expect: {status: none, http: 200}
      - {real: googlebot, expect: {status: unavailable, reason: service-unavailable}}
      - {signed_by: alpha, expect: {status: unavailable, reason: service-unavailable}}

  - name: Held evidence still verifies when the service goes down
    expect: verified
    steps:
      - signed_by: alpha
      - real: gptbot
      - real: yandexbot
      - {evidence: {service: down}, signed_by: alpha}
      - real: gptbot
      - real: yandexbot

  - name: No request waits for a hung service past the timeout
    config: {timeout_ms: 300}
    evidence: {service: hung}
    real: gptbot
    expect: {status: unavailable, reason: lookup-timeout}

  - name: A flood uses up what strangers may cause, and leaves listed keys and lists alone
    config: {discover: true}
    evidence: {service: flooded}
    steps:
      - {signed_by: "https://stranger.example", expect: {status: unavailable, reason: lookups-busy}}
      - {real: yandexbot, expect: {status: unavailable, reason: lookups-busy}}
      - {signed_by: alpha, expect: verified}
      - {real: googlebot, expect: verified}

  - name: With no service, fixed ranges still prove and refute, and any lookup is unverified
    evidence: {service: absent}
    steps:
      - {real: fixed, expect: {status: verified, proof: ip-range}}
      - {fake: fixed, expect: spoofed}
      - {real: googlebot, expect: {status: unverified, reason: no-service}}
      - {signed_by: alpha, expect: {status: unverified, reason: no-service}}
