# Which signatures are judged, whom they are credited to, and what they must have.
config:
  hosts: [example.com, "*.shop.example"]
  bots:
    - {id: alpha, signature_agents: [https://alpha.example]}
    - {id: beta, signature_agents: [https://beta.example/.well-known/http-message-signatures-directory]}
    - {id: tenant, signature_agents: [https://alpha.example/tenant/keys]}

cases:
  # Which are ours
  - name: A signature with another tag, or with none, is left alone
    expect: {status: none, reason: none}
    steps:
      - signed_by: {signer: alpha, input: 'sig1=("@authority");created={created};tag="payments"'}
      - signed_by: {signer: alpha, input: 'sig1=("@authority");created={created}'}

  - name: An unreadable signature with no Signature-Agent is left alone
    headers: {signature: 'keyId="main",algorithm="rsa-sha256",headers="date",signature="AAAA"'}
    expect: {status: none, reason: none}

  - name: An unreadable signature beside a Signature-Agent is ours
    expect: {status: invalid, reason: signature-malformed, claim: alpha, bot: none}
    signed_by: alpha
    steps:
      - tamper: {headers: {signature-input: "sig1=((("}}
      - tamper: {headers: {signature-input: "sig1=é"}}
      - tamper: {headers: {signature-input: "sig1=7"}}
      - tamper: {headers: {signature-input: []}}
      - tamper: {headers: {signature: []}}
      - tamper: {headers: {signature: "other=:AAAA:"}}
      - tamper: {headers: {signature: 'sig1="not bytes"'}}

  - name: A Signature-Agent alone proves and claims nothing
    headers: {signature-agent: '"https://alpha.example"'}
    expect: {status: none, claim: none}

  - name: Bytes that are no signature do not verify
    signed_by: alpha
    expect: {status: invalid, reason: signature-mismatch, claim: alpha}
    steps:
      - tamper: {headers: {signature: "sig1=:AAAA:"}}
      - tamper: {headers: {signature: "sig1=::"}}

  - name: A signature with over 32 parameters is too large
    signed_by:
      signer: alpha
      input: "sig1=();{required};a;b;c;d;e;f;g;h;i;j;k;l;m;n;o;p;q;r;s;t;u;v;w;x;y;z;\
        aa;bb;cc;dd;ee;ff;gg;hh;ii;jj;kk;ll;mm;nn;oo;pp;qq;rr;ss;tt;uu;vv;ww;xx;yy;zz;\
        a1;b1;c1;d1;e1;f1;g1;h1;i1"
      base: '"@signature-params": {params}'
    expect: {status: invalid, reason: signature-too-large}

  # Several signatures
  - name: The first signature that verifies wins
    steps:
      - {signed_by: [alpha, beta], expect: {bot: alpha, signer: https://alpha.example}}
      - {signed_by: [beta, alpha], expect: {bot: beta, signer: https://beta.example}}

  - name: The third signature is judged
    signed_by: [{signer: beta, created: -900}, "https://stranger.example", alpha]
    expect: {status: verified, bot: alpha}

  - name: The fourth signature is not judged
    signed_by:
      - {signer: beta, created: -900}
      - {signer: beta, created: -900}
      - {signer: beta, created: -900}
      - alpha
    expect: {status: invalid, reason: signature-expired}

  - name: Others' signatures do not count towards the three
    signed_by:
      - {signer: beta, input: 'sig1=("@path");tag="cdn"'}
      - {signer: beta, input: 'sig2=("@path");tag="cdn"'}
      - {signer: beta, input: 'sig3=("@path");tag="cdn"'}
      - alpha
    expect: {status: verified, bot: alpha}

  - name: Each failed signature gives its reason
    signed_by: [{signer: alpha, created: -900}, "https://stranger.example"]
    expect: {status: invalid, reason: [signature-expired, signer-not-listed]}

  - name: A directory that is down does not hold a later signature back
    signed_by: [beta, alpha]
    evidence: {keys: {beta: down}}
    expect: {status: verified, bot: alpha}

  # Signature-Agent
  - name: Signature-Agent may be a dictionary, a quoted string or an unquoted URL
    expect: {status: verified, bot: alpha}
    steps:
      - signed_by: {signer: alpha, form: dictionary}
      - signed_by: {signer: alpha, form: quoted}
      - signed_by: {signer: alpha, form: unquoted}

  - name: A signature is credited to the member that it covers, whatever its label
    headers: {signature-agent: 'sig1="https://beta.example", a="https://alpha.example"'}
    signed_by: {signer: alpha, covers: ["@authority", 'signature-agent;key="a"']}
    expect: {status: verified, bot: alpha}

  - name: Of several covered members, the one with the signature's label is credited
    headers: {signature-agent: ['b="https://beta.example"', 'a="https://alpha.example"']}
    steps:
      - signed_by: {signer: alpha, label: a, covers: ["@authority", signature-agent]}
        expect: {status: verified, bot: alpha}
      - signed_by:
          signer: alpha
          label: a
          covers: ["@authority", 'signature-agent;key="b"', 'signature-agent;key="a"']
        expect: {status: verified, bot: alpha}
      - signed_by: {signer: alpha, label: neither, covers: ["@authority", signature-agent]}
        expect: {status: unverified, reason: agent-missing}

  - name: A member with parameters, userinfo, a query or a fragment, or not on HTTPS, is ignored
    config: {discover: true}
    signed_by: {signer: alpha, covers: ["@authority", signature-agent]}
    expect: {status: unverified, reason: agent-missing}
    steps:
      - headers: {signature-agent: 'sig1="https://alpha.example";type=jwks'}
      - headers: {signature-agent: 'sig1="https://user@alpha.example"'}
      - headers: {signature-agent: 'sig1="https://alpha.example/?v=1"'}
      - headers: {signature-agent: 'sig1="https://alpha.example/#main"'}
      - headers: {signature-agent: 'sig1="http://alpha.example"'}
      - headers: {signature-agent: 'sig1="data:application/json,{}"'}

  - name: An ignored member does not spoil the one beside it
    headers: {signature-agent: 'a="https://beta.example";type=jwks, b="https://alpha.example"'}
    signed_by: {signer: alpha, covers: ["@authority", signature-agent]}
    expect: {status: verified, bot: alpha}

  - name: A signature with no Signature-Agent has no signer
    signed_by: {signer: alpha, input: 'sig1=("@authority");{required}'}
    tamper: {headers: {signature-agent: []}}
    expect: {status: unverified, reason: agent-missing, claim: none}

  - name: An origin and its well-known directory are one signer, in requests and in config
    steps:
      - signed_by:
          {signer: "https://alpha.example/.well-known/http-message-signatures-directory", key: alpha}
        expect: {bot: alpha, signer: https://alpha.example}
      - signed_by: {signer: "HTTPS://Alpha.Example:443/", key: alpha}
        expect: {bot: alpha, signer: https://alpha.example}
      - signed_by: https://beta.example
        expect: {bot: beta, signer: https://beta.example}

  - name: Any other URL is itself the key set
    signed_by: tenant
    expect: {status: verified, bot: tenant, signer: https://alpha.example/tenant/keys}

  # Discovery
  - name: An unlisted signer is not fetched
    signed_by: https://stranger.example
    expect:
      status: unverified
      reason: signer-not-listed
      signer: none
      unasked: https://stranger.example/.well-known/http-message-signatures-directory

  - name: With discover, any HTTPS signer verifies, as no bot
    config: {discover: true}
    signed_by: https://stranger.example
    expect: {status: verified, signer: https://stranger.example, bot: none, category: none}

  # Parameters
  - name: The times and the key id are required
    expect: {status: invalid, reason: parameter-missing}
    steps:
      - signed_by:
          signer: alpha
          input: sig1=("@authority" "signature-agent");expires={expires};keyid="{keyid}";tag="web-bot-auth"
      - signed_by:
          signer: alpha
          input: sig1=("@authority" "signature-agent");created={created};keyid="{keyid}";tag="web-bot-auth"

  - name: A parameter of the wrong type is malformed
    expect: {status: invalid, reason: signature-malformed}
    steps:
      - signed_by: {signer: alpha, input: 'sig1=("@authority" "signature-agent");{required};created="now"'}
      - signed_by: {signer: alpha, input: 'sig1=("@authority" "signature-agent");{required};keyid=7'}
      - signed_by: {signer: alpha, input: 'sig1=("@authority" "signature-agent");{required};alg=ed25519'}

  - name: Clocks may differ a little
    expect: verified
    steps:
      - signed_by: {signer: alpha, created: 45}
      - signed_by: {signer: alpha, created: -310, lifetime: 300}

  - name: Clock skew is exactly 60 s
    at: 2026-12-01T09:00:00Z
    steps:
      - {signed_by: {signer: alpha, created: 60}, expect: verified}
      - {signed_by: {signer: alpha, created: 61}, expect: {reason: signature-not-yet-valid}}
      - {signed_by: {signer: alpha, created: -360, lifetime: 300}, expect: verified}
      - {signed_by: {signer: alpha, created: -361, lifetime: 300}, expect: {reason: signature-expired}}

  - name: A signature that has verified still expires
    signed_by: {signer: alpha, lifetime: 60}
    steps:
      - expect: verified
      - {wait: 121, replay: true, expect: {status: invalid, reason: signature-expired}}

  - name: A signature may last 24 hours and no more
    steps:
      - signed_by: {signer: alpha, lifetime: 86400}
        expect: verified
      - signed_by: {signer: alpha, lifetime: 86401}
        expect: {status: unverified, reason: lifetime-too-long}

  - name: HMAC and unknown algorithms are not supported
    expect: {status: unverified, reason: algorithm-unsupported}
    steps:
      - signed_by: {signer: alpha, input: 'sig1=("@authority" "signature-agent");{required};alg="hmac-sha256"'}
      - signed_by: {signer: alpha, input: 'sig1=("@authority" "signature-agent");{required};alg="none"'}

  # Hosts
  - name: A signature made for another site is not accepted under that site's Host
    signed_by: alpha
    expect: {status: unverified, reason: host-not-listed, bot: none}
    steps:
      - host: lure.example
      - host: www.example.com
      - host: shop.example
      - host: evilshop.example
      - host: example.com.lure.example

  - name: A signature made for another site does not verify under ours
    host: lure.example
    signed_by: alpha
    tamper: {host: example.com}
    expect: {status: invalid, reason: signature-mismatch}

  - name: A wildcard host is one or more labels, and case, port and a trailing dot are ignored
    signed_by: alpha
    expect: verified
    steps:
      - host: eu.shop.example
      - host: a.b.shop.example
      - host: EXAMPLE.com:8443
      - host: example.com.

  - name: With the host `*`, every host is ours
    config: {hosts: "*"}
    host: anything.example
    signed_by: alpha
    expect: verified
