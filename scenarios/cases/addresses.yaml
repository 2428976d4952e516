# Claims that are judged by address: where the address came from, ranges, and DNS.
config:
  bots:
    - id: partner
      user_agents: [PartnerBot]
      ranges: [https://partner.example/ips.txt, 192.0.2.0/28]
      dns: ["*.crawl.partner.example", "proxy-*.partner.example"]
    - {id: intranet, user_agents: [IntranetBot], ranges: [10.20.0.0/16]}

cases:
  - name: A browser has no verdict
    expect: {status: none, claim: none, reason: none, action: allow}

  - name: A browser at Googlebot's address is not Googlebot
    real: googlebot
    user_agent: Mozilla/5.0 (Windows NT 10.0; rv:140.0) Gecko/20100101 Firefox/140.0
    expect: {status: none, bot: none}

  - name: A hit in the bot's ranges verifies, with no DNS query
    real: googlebot
    address: 198.51.100.7
    expect:
      status: verified
      proof: ip-range
      bot: googlebot
      category: search
      claim: none
      signer: none
      reason: none
      unasked: 198.51.100.7

  - name: Outside its ranges, a name that resolves back verifies
    real: googlebot
    by: reverse-dns
    expect: {status: verified, proof: reverse-dns, bot: googlebot, reason: none}

  - name: A bot may have DNS alone
    steps:
      - {real: yandexbot, expect: {status: verified, proof: reverse-dns}}
      - {fake: yandexbot, expect: {status: spoofed, reason: dns-not-confirmed}}

  - name: When every method says no, the claim is spoofed
    fake: googlebot
    expect:
      status: spoofed
      claim: googlebot
      bot: none
      category: none
      proof: none
      reason: [address-not-in-ranges, dns-not-confirmed]

  - name: A range ends at its last address
    fake: gptbot
    evidence: {lists: {gptbot: [198.51.100.16/28, "2001:db8:7::/48"]}}
    steps:
      - {address: 198.51.100.15, expect: {status: spoofed, reason: address-not-in-ranges}}
      - {address: 198.51.100.16, expect: verified}
      - {address: 198.51.100.31, expect: verified}
      - {address: 198.51.100.32, expect: spoofed}
      - {address: "2001:db8:7:ffff::1", expect: verified}
      - {address: "2001:db8:8::1", expect: spoofed}

  - name: The claim selects the evidence, so another of Google's lists does not prove Googlebot
    address: 198.51.100.7
    evidence: {lists: {appengine-google: [198.51.100.0/24], google-agent: [198.51.100.0/24]}}
    steps:
      - {fake: google-agent, expect: verified}
      - {fake: googlebot, expect: spoofed}

  - name: A name that one bot has confirmed does not prove another
    address: 198.51.100.7
    steps:
      - {real: bingbot, by: reverse-dns, expect: verified}
      - {fake: googlebot, expect: spoofed}

  - name: Where bots share a list, the User-Agent picks
    address: 198.51.100.7
    evidence: {lists: {claudebot: [198.51.100.0/24]}}
    steps:
      - {fake: claudebot, expect: {bot: claudebot, category: ai-training}}
      - {fake: claude-searchbot, expect: {bot: claude-searchbot, category: ai-search}}

  - name: Any one of a bot's lists and fixed ranges verifies
    fake: partner
    evidence: {lists: {partner: {body: "# Our crawlers\r\n198.51.100.7\r\n198.51.100.64/26\r\n"}}}
    expect: {status: verified, proof: ip-range}
    steps:
      - address: 192.0.2.9
      - address: 198.51.100.7

  - name: A SAIL file is a list
    real: claude-agent
    expect: {status: verified, proof: ip-range}

  - name: A leading wildcard is one or more labels, and any other stays within one
    fake: partner
    evidence:
      dns:
        198.51.100.1: [a.b.crawl.partner.example]
        a.b.crawl.partner.example: [198.51.100.1]
        198.51.100.2: [proxy-2.partner.example]
        proxy-2.partner.example: [198.51.100.200, 198.51.100.2]
        198.51.100.3: [proxy-3.customers.partner.example]
        proxy-3.customers.partner.example: [198.51.100.3]
        198.51.100.4: [crawl.partner.example]
        crawl.partner.example: [198.51.100.4]
    steps:
      - {address: 198.51.100.1, expect: verified}
      - {address: 198.51.100.2, expect: verified}
      - {address: 198.51.100.3, expect: spoofed}
      - {address: 198.51.100.4, expect: spoofed}

  - name: At most four matching names are tried, and names that do not match are not counted
    fake: googlebot
    evidence:
      dns:
        198.51.100.1: [x.example, y.example, a.googlebot.com, b.googlebot.com, c.googlebot.com, d.googlebot.com]
        198.51.100.2: [a.googlebot.com, b.googlebot.com, c.googlebot.com, d.googlebot.com, e.googlebot.com]
        d.googlebot.com: [198.51.100.1]
        e.googlebot.com: [198.51.100.2]
    steps:
      - {address: 198.51.100.1, expect: verified}
      - {address: 198.51.100.2, expect: {status: spoofed, unasked: e.googlebot.com}}

  - name: A bot whose methods are incomplete is never spoofed
    steps:
      - fake: meta-externalagent
        expect: {status: unverified, reason: methods-incomplete, claim: meta-externalagent}
      - real: meta-externalagent
        expect: verified

  - name: A bot with no published method is only a claim
    fake: bytespider
    expect: {status: unverified, reason: no-method, claim: bytespider}

  - name: Config overrides only the fields that it gives
    config: {bots: [{id: gptbot, ranges: 192.0.2.0/28}]}
    fake: gptbot
    address: 192.0.2.1
    expect: {status: verified, category: ai-training, unasked: https://openai.com/gptbot.json}

  # Where the address came from
  - name: With `connection`, an address from a header is not judged
    via: header
    expect: {status: unavailable, reason: address-from-header, claim: googlebot}
    steps:
      - real: googlebot
      - fake: googlebot

  - name: With `forwarded`, an address from a header is judged
    config: {client_address: forwarded}
    via: header
    steps:
      - {real: googlebot, expect: verified}
      - {fake: googlebot, expect: spoofed}

  - name: With `forwarded`, the connection's address can verify but not refute
    config: {client_address: forwarded}
    via: connection
    steps:
      - {real: googlebot, expect: verified}
      - {fake: googlebot, expect: {status: unavailable, reason: address-not-forwarded}}

  - name: A miss from an internal address may be the load balancer's
    fake: gptbot
    expect: {status: unavailable, reason: address-internal}
    steps:
      - address: 10.1.2.3
      - address: 172.16.0.9
      - address: 192.168.1.1
      - address: 127.0.0.1
      - address: 169.254.7.7
      - address: 100.64.0.1
      - address: "fd00::1"
      - address: "fe80::1"

  - name: A hit from an internal address verifies
    real: intranet
    expect: {status: verified, proof: ip-range}

  - name: Without an address a claim cannot be judged, and a signature can
    via: nowhere
    steps:
      - {fake: googlebot, expect: {status: unavailable, reason: address-missing}}
      - {signed_by: google-agent, expect: verified}
