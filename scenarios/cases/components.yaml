# Each kind of component of RFC 9421. A case with a `base` signs that very text, so it passes only
# if the verifier builds the same base, byte for byte.
config:
  bots:
    - {id: alpha, signature_agents: [https://alpha.example]}

cases:
  - name: Every derived component has this base
    method: PUT
    path: /a%2Fb/./C?x=1&y=%41+b
    signed_by:
      signer: alpha
      form: quoted
      covers: ["@method", "@target-uri", "@authority", "@scheme", "@request-target", "@path", "@query"]
      base: |
        "@method": PUT
        "@target-uri": https://example.com/a%2Fb/./C?x=1&y=%41+b
        "@authority": example.com
        "@scheme": https
        "@request-target": /a%2Fb/./C?x=1&y=%41+b
        "@path": /a%2Fb/./C
        "@query": ?x=1&y=%41+b
        "signature-agent": "https://alpha.example"
        "@signature-params": {params}
    expect: verified

  - name: An absent query is a lone question mark
    signed_by:
      signer: alpha
      form: unquoted
      covers: ["@authority", "@query"]
      base: |
        "@authority": example.com
        "@query": ?
        "signature-agent": https://alpha.example
        "@signature-params": {params}
    expect: verified

  - name: The scheme is https whatever the client says
    headers: {x-forwarded-proto: http}
    steps:
      - signed_by: {signer: alpha, covers: ["@target-uri", "@scheme"]}
        expect: verified
      - signed_by:
          signer: alpha
          covers: ["@target-uri"]
          base: |
            "@target-uri": http://example.com/
            "signature-agent";key="sig1": "https://alpha.example"
            "@signature-params": {params}
        expect: {status: invalid, reason: signature-mismatch}

  - name: A query parameter is decoded, and encoded again in one way
    path: /find?q=blue+sky%21&empty=&na%c3%afve%20name=caf%c3%a9&plain=%41-b_c.d*e~f
    signed_by:
      signer: alpha
      covers:
        - "@authority"
        - '@query-param;name="q"'
        - '@query-param;name="empty"'
        - '@query-param;name="na%C3%AFve%20name"'
        - '@query-param;name="plain"'
      base: "\"@authority\": example.com\n\
        \"@query-param\";name=\"q\": blue%20sky%21\n\
        \"@query-param\";name=\"empty\": \n\
        \"@query-param\";name=\"na%C3%AFve%20name\": caf%C3%A9\n\
        \"@query-param\";name=\"plain\": A-b_c.d*e%7Ef\n\
        \"signature-agent\";key=\"sig1\": \"https://alpha.example\"\n\
        \"@signature-params\": {params}"
    expect: verified

  - name: A covered query parameter may not change, vanish or be repeated
    path: /find?q=1&page=1
    signed_by: {signer: alpha, covers: ["@authority", '@query-param;name="q"']}
    steps:
      - {tamper: {path: "/find?page=2&q=1"}, expect: verified}
      - {tamper: {path: "/find?q=2"}, expect: {status: invalid, reason: signature-mismatch}}
      - {tamper: {path: "/find?page=1"}, expect: {status: invalid, reason: component-missing}}
      - {tamper: {path: "/find?q=1&q=2"}, expect: {status: invalid, reason: component-unusable}}

  - name: A field's lines are trimmed and joined, and its inner spaces are kept
    headers: {x-list: ["one,  two ", " three"], x-empty: ""}
    signed_by:
      signer: alpha
      covers: ["@authority", x-list, x-empty, host]
      base: "\"@authority\": example.com\n\
        \"x-list\": one,  two, three\n\
        \"x-empty\": \n\
        \"host\": example.com\n\
        \"signature-agent\";key=\"sig1\": \"https://alpha.example\"\n\
        \"@signature-params\": {params}"
    expect: verified

  - name: With sf, a field is serialized strictly
    headers:
      x-dictionary: ["k=1.50,   l=(a   b);p=?1", "flag=?1"]
      x-list: 'tok ,  "text";n=007'
      x-item: "42; unit=ms"
    signed_by:
      signer: alpha
      covers: ["@authority", x-dictionary;sf, x-list;sf, x-item;sf]
      base: |
        "@authority": example.com
        "x-dictionary";sf: k=1.5, l=(a b);p, flag
        "x-list";sf: tok, "text";n=7
        "x-item";sf: 42;unit=ms
        "signature-agent";key="sig1": "https://alpha.example"
        "@signature-params": {params}
    expect: verified

  - name: With key, one member of a dictionary is covered
    headers: {x-dictionary: "n=3;unit=s,  l=(a   b), flag, free=1"}
    signed_by:
      signer: alpha
      covers: ["@authority", 'x-dictionary;key="l"', 'x-dictionary;key="flag"', 'x-dictionary;key="n"']
      base: |
        "@authority": example.com
        "x-dictionary";key="l": (a b)
        "x-dictionary";key="flag": ?1
        "x-dictionary";key="n": 3;unit=s
        "signature-agent";key="sig1": "https://alpha.example"
        "@signature-params": {params}
    steps:
      - expect: verified
      - tamper: {headers: {x-dictionary: "flag, l=(a b), n=3;unit=s, free=2"}}
        expect: verified
      - tamper: {headers: {x-dictionary: "flag, l=(a b)"}}
        expect: {status: invalid, reason: component-missing}
      - tamper: {headers: {x-dictionary: "Not a dictionary"}}
        expect: {status: invalid, reason: component-unusable}

  - name: With bs, each line is wrapped as bytes
    headers: {x-raw: ["a, b", "é"]}
    signed_by:
      signer: alpha
      covers: ["@authority", x-raw;bs]
      base: |
        "@authority": example.com
        "x-raw";bs: :YSwgYg==:, :w6k=:
        "signature-agent";key="sig1": "https://alpha.example"
        "@signature-params": {params}
    steps:
      - expect: verified
      - tamper: {headers: {x-raw: "a, b, é"}}
        expect: {status: invalid, reason: signature-mismatch}

  - name: The parameters line is serialized strictly, whatever spaces were sent
    signed_by:
      signer: alpha
      input: sig1=(  "@authority"   "signature-agent" ); {required}
      base: |
        "@authority": example.com
        "signature-agent": sig1="https://alpha.example"
        "@signature-params": ("@authority" "signature-agent");{required}
    expect: verified

  - name: A covered field that is not ASCII cannot be in a base
    headers: {x-name: Zoe}
    signed_by: {signer: alpha, covers: ["@authority", x-name]}
    tamper: {headers: {x-name: Zoë}}
    expect: {status: invalid, reason: component-unusable}

  - name: A change to any covered part is seen
    method: POST
    path: /orders?id=1
    headers: {x-order: first}
    signed_by: {signer: alpha, covers: ["@method", "@target-uri", x-order]}
    expect: {status: invalid, reason: signature-mismatch, bot: none}
    steps:
      - expect: verified
      - {replay: true, tamper: {method: DELETE}}
      - tamper: {path: "/orders?id=2"}
      - tamper: {path: "/Orders?id=1"}
      - tamper: {host: "example.com:8443"}
      - tamper: {headers: {x-order: second}}
      - tamper: {headers: {x-order: [first, second]}}

  - name: A covered Content-Digest is checked as a header, and the body is not read
    method: POST
    headers: {content-digest: "sha-256=:bm90IHRoZSBkaWdlc3Qgb2YgYW55IGJvZHkgYXQgYWw=:"}
    signed_by: {signer: alpha, covers: ["@authority", content-digest]}
    steps:
      - expect: verified
      - {tamper: {headers: {content-digest: "sha-256=:AAAA:"}}, expect: invalid}

  - name: An unknown component or parameter, or a trailer, is not supported
    headers: {x-field: value}
    expect: {status: unverified, reason: component-unsupported}
    steps:
      - signed_by: {signer: alpha, covers: ["@authority", "@future"], base: any}
      - signed_by: {signer: alpha, covers: ["@authority", x-field;future], base: any}
      - signed_by: {signer: alpha, covers: ["@authority", x-field;tr], base: any}

  - name: What RFC 9421 forbids in a request's signature is malformed
    headers: {x-field: value}
    expect: {status: invalid, reason: signature-malformed}
    steps:
      - signed_by: {signer: alpha, covers: ["@authority", "@status"], base: any}
      - signed_by: {signer: alpha, covers: ["@authority", "@signature-params"], base: any}
      - signed_by: {signer: alpha, covers: ["@authority", "@query-param"], base: any}
      - signed_by: {signer: alpha, covers: ["@authority", x-field;req], base: any}
      - signed_by: {signer: alpha, covers: ["@authority", x-field;bs;sf], base: any}
      - signed_by: {signer: alpha, input: 'sig1=("@authority" "X-Field");{required}', base: any}
      - signed_by: {signer: alpha, input: 'sig1=("@authority" x-field);{required}', base: any}
