# Key sets, the keys in them, and their rotation.
config:
  bots:
    - {id: alpha, signature_agents: [https://alpha.example]}

cases:
  - name: Each of the five algorithms verifies, and sees a change
    steps:
      - {signed_by: {signer: alpha, key: ed25519}, expect: verified}
      - {replay: true, tamper: {path: /other}, expect: {reason: signature-mismatch}}
      - {signed_by: {signer: alpha, key: ecdsa-p256-sha256}, expect: verified}
      - {replay: true, tamper: {path: /other}, expect: {reason: signature-mismatch}}
      - {signed_by: {signer: alpha, key: ecdsa-p384-sha384}, expect: verified}
      - {replay: true, tamper: {path: /other}, expect: {reason: signature-mismatch}}
      - {signed_by: {signer: alpha, key: rsa-pss-sha512}, expect: verified}
      - {replay: true, tamper: {path: /other}, expect: {reason: signature-mismatch}}
      - {signed_by: {signer: alpha, key: rsa-v1_5-sha256}, expect: verified}
      - {replay: true, tamper: {path: /other}, expect: {reason: signature-mismatch}}

  - name: With no `alg` anywhere, the key fixes the algorithm
    evidence:
      keys:
        alpha:
          - {key: ecdsa-p256-sha256, jwk: {alg: null}}
          - {key: rsa-pss-sha512, jwk: {alg: null}}
          - {key: rsa-v1_5-sha256, jwk: {alg: null}}
    expect: verified
    steps:
      - signed_by: {signer: alpha, key: ecdsa-p256-sha256, alg: false}
      - signed_by: {signer: alpha, key: rsa-pss-sha512, alg: false}
      - signed_by: {signer: alpha, key: rsa-v1_5-sha256, alg: false}

  - name: An RSA key that names one padding does not serve for the other
    evidence: {keys: {alpha: [{key: rsa-v1_5-sha256, jwk: {alg: PS512}}]}}
    steps:
      - signed_by: {signer: alpha, key: rsa-v1_5-sha256}
        expect: {status: invalid, reason: algorithm-mismatch}
      - signed_by: {signer: alpha, key: rsa-v1_5-sha256, alg: false}
        expect: {status: invalid, reason: signature-mismatch}

  - name: Keys verify as real directories write them
    evidence:
      keys:
        alpha:
          - {key: bare, jwk: {kid: null, alg: null, use: null, key_ops: null}}
          - {key: registry-name, jwk: {alg: ed25519}}
          - {key: operations, jwk: {use: null, key_ops: [verify]}}
          - {key: seconds, jwk: {nbf: 1700000000, exp: 4102444800}}
          - {key: milliseconds, jwk: {nbf: 1700000000000, exp: 4102444800000}}
          - {key: extras, jwk: {purpose: crawling, ext: true}}
    expect: verified
    steps:
      - signed_by: {signer: alpha, key: bare}
      - signed_by: {signer: alpha, key: registry-name}
      - signed_by: {signer: alpha, key: operations}
      - signed_by: {signer: alpha, key: seconds}
      - signed_by: {signer: alpha, key: milliseconds}
      - signed_by: {signer: alpha, key: extras}

  - name: A key is not used outside its `nbf` and `exp`, in seconds or milliseconds
    evidence:
      keys:
        alpha:
          - {key: past, jwk: {exp: 1700000000}}
          - {key: past-ms, jwk: {exp: 1700000000000}}
          - {key: future, jwk: {nbf: 4102444800}}
          - {key: future-ms, jwk: {nbf: 4102444800000}}
    expect: {status: unverified, reason: key-out-of-date}
    steps:
      - signed_by: {signer: alpha, key: past}
      - signed_by: {signer: alpha, key: past-ms}
      - signed_by: {signer: alpha, key: future}
      - signed_by: {signer: alpha, key: future-ms}

  - name: A key that is not for signing is refused
    evidence:
      keys:
        alpha: [{key: by-use, jwk: {use: enc}}, {key: by-ops, jwk: {key_ops: [encrypt]}}]
    expect: {status: unverified, reason: key-refused}
    steps:
      - signed_by: {signer: alpha, key: by-use}
      - signed_by: {signer: alpha, key: by-ops}

  - name: A key of another type, or whose `alg` is not of its type, is not supported
    evidence:
      keys:
        alpha:
          - {key: alpha, jwk: {alg: RS256}}
          - {jwk: {kid: shared, kty: oct, k: c2VjcmV0}}
          - {key: exchange, jwk: {crv: X25519}}
    expect: {status: unverified, reason: algorithm-unsupported}
    steps:
      - signed_by: alpha
      - signed_by: {signer: alpha, keyid: shared}
      - signed_by: {signer: alpha, key: exchange, keyid: kid}

  - name: A key that is published with its private part is refused, under each of its entries
    evidence: {keys: {alpha: [alpha, {key: alpha, private: true, jwk: {kid: oops}}]}}
    expect: {status: unverified, reason: key-refused}
    steps:
      - signed_by: alpha
      - signed_by: {signer: alpha, keyid: kid}
      - signed_by: {signer: alpha, keyid: oops}

  - name: Weak, oversized, malformed and test keys are refused, and spoil no other key
    evidence:
      keys:
        alpha:
          - jwk: {kid: small-order, kty: OKP, crv: Ed25519, x: AQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA}
          - jwk: {kid: short, kty: OKP, crv: Ed25519, x: AAAA}
          - jwk: {kid: rfc-9421, kty: OKP, crv: Ed25519, x: JrQLj5P_89iXES9-vFgrIy29clF9CC_oPPsw3c5D0bs}
          - {key: ecdsa-p256-sha256, jwk: {kid: off-curve, "y": AQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA}}
          - jwk:
              kid: rsa-1024
              kty: RSA
              e: AQAB
              "n": "oXCzODkmMFnyjBBdH7F8I5DBks_TrJSvDyHdtmytSiaNEW7OFzj32T2cFyQR4guPaw1Um28DZ1oWAKNa\
                CZlQ2Db2dcyB50716OJdlA7ZBHWVMZhdXZ3J-BgY6BGJL5Ar0j8IJBKLLzMMXH_QpqOkUGUTJw4mng03\
                8qdN5FLmtDk"
          - jwk:
              kid: rsa-4104
              kty: RSA
              e: AQAB
              "n": "q1r_sil2MamS8M5YNQXGrwdY1VY9qyzTHuMVEohiwzpPt3TrUkjbQK9yFYNw0mmppa5ljzP-O4kLk_RI\
                s6WqPIFPQm3Ls5T7NrstQg8PiAgLEKPWsqoF4RqycVlFeV6CKUUavYHx1p7WF_XoN9cIIP4RmnLRdMnf\
                aswBHN2UdAMbfyYUS5gon81ZpUp7sf7gj1cSQkJQUcHM0X-ayuAfUFfKAhNekrHT8o7eDXrDuuqeE97v\
                hqsQMdD2RuH0Cgl8l2v0bGl9LK-C7urL4ibodVVXkPguwdP8_yo69NRrChjogw4HvB45jxASvUrO-uy9\
                OJvkvPxJtkoIcubMOrq87SBX7gXN4AkCx36_8gaGc0chTN0gVZMNbq8U9HM_Pn0b-8ei6iCy8UyULgUx\
                mstcdCc_mOJ3TL2HrVyQqVh0A-Qw7Ganh5XnYdF3Ma8QUGvy78b4dxhtdrB-iB7RYq4usVR_FQUkNLm1\
                3553abEPQgW0kHpwwxAS8De2TOQijDj7KRjxNdJfVXIDMBhQxaOP1UeSOnNplOO_kRph2-IuRBWLrpe6\
                lNDtqC-PbQVYTviqOJInZlgeJ6HAimpj7CTt5qRrTLJCSiPVliIXvq3bxJbLjoGXPgvs17A4mNGQ-eva\
                zAyx4pxljNoUleYK9ZO9BM8P1jDx8p0NqZU_SPGgn3a1"
          - jwk: {kty: 7}
          - jwk: {}
          - alpha
    expect: {status: unverified, reason: key-refused}
    steps:
      - {signed_by: alpha, expect: verified}
      - signed_by: {signer: alpha, keyid: short}
      - signed_by: {signer: alpha, keyid: rfc-9421}
      - signed_by: {signer: alpha, keyid: off-curve, alg: false}
      - signed_by: {signer: alpha, keyid: rsa-1024, alg: false}
      - signed_by: {signer: alpha, keyid: rsa-4104, alg: false}
      # Under the identity point, this signature holds for every message.
      - signed_by: {signer: alpha, keyid: small-order}
        tamper:
          headers:
            signature: "sig1=:AQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA\
              AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA==:"

  - name: Two keys may share a `kid`
    evidence: {keys: {alpha: [{key: old, jwk: {kid: main}}, {key: new, jwk: {kid: main}}]}}
    expect: verified
    steps:
      - signed_by: {signer: alpha, key: old, keyid: main}
      - signed_by: {signer: alpha, key: new, keyid: main}

  - name: A key that a fresh key set lacks is unknown
    signed_by: alpha
    evidence: {keys: {alpha: [another]}}
    expect: {status: unverified, reason: key-unknown, claim: alpha}

  - name: An empty key set has no key
    signed_by: alpha
    evidence: {keys: {alpha: []}}
    expect: {status: unverified, reason: key-unknown}

  - name: A key that is replaced without overlap passes at once, and the old one stops
    evidence: {keys: {alpha: [old]}}
    steps:
      - signed_by: {signer: alpha, key: old}
        expect: verified
      - evidence: {keys: {alpha: [new]}}
        signed_by: {signer: alpha, key: new}
        expect: verified
      - signed_by: {signer: alpha, key: old}
        expect: {bot: none, proof: none}

  - name: Unknown key ids refetch at most once in 10 s
    evidence: {keys: {alpha: [old]}}
    signed_by: {signer: alpha, key: new}
    steps:
      - {signed_by: {signer: alpha, key: old}, expect: verified}
      - expect: {status: unverified, reason: key-unknown}
      - evidence: {keys: {alpha: [old, new]}}
        expect: {status: unavailable, reason: key-refresh-throttled}
      - {wait: 11, expect: verified}

  - name: A removed key stops when the key set is refreshed
    signed_by: alpha
    steps:
      - expect: verified
      - evidence: {keys: {alpha: [next]}}
        wait: 360
        expect: {bot: none, proof: none}

  - name: Pinned keys are never fetched, and need no service
    config:
      bots:
        - id: pinned
          signature_agents: [https://pinned.example]
          keys: [{kty: OKP, crv: Ed25519, x: WGZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmY}]
    evidence: {service: absent}
    steps:
      - signed_by: pinned
        expect: {status: verified, proof: signature, bot: pinned}
      - signed_by: {signer: pinned, key: not-pinned}
        expect: {status: unverified, reason: key-unknown}

  - name: Pinning a listed signer's keys shuts its directory out
    config:
      bots:
        - id: google-agent
          keys: {kty: OKP, crv: Ed25519, x: WGZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmZmY}
    signed_by: {signer: google-agent, key: only-in-the-directory}
    expect:
      status: unverified
      reason: key-unknown
      unasked: https://agent.bot.goog/.well-known/http-message-signatures-directory
