# Path matchers, against the ways in which origins read a path.
config:
  rules:
    - {name: open, path: /private/open, action: allow}
    - {name: private, path: [/private, /café/], action: deny}

cases:
  - name: A path matches whole segments
    steps:
      - {path: /private, expect: 403}
      - {path: /private/, expect: 403}
      - {path: /private/a/b, expect: 403}
      - {path: "/private?x=1", expect: 403}
      - {path: /privateer, expect: 200}
      - {path: /public/private, expect: 200}
      - {path: "/?next=/private", expect: 200}

  - name: A deny rule matches the path as a lax origin reads it
    expect: {rule: private, http: 403}
    steps:
      - path: //private
      - path: /./private
      - path: /public/../private
      - path: /public/%2e%2e/private
      - path: /priv%61te
      - path: /private%2Ffile
      - path: /public\..\private
      - path: /private;jsessionid=1/file
      - path: /public/..;/private
      - path: /PRIVATE
      - path: /caf%c3%a9/menu

  - name: A deny rule matches the raw path too
    path: /private/../public
    expect: {rule: private, http: 403}

  - name: An allow rule needs both readings to match
    steps:
      - {path: /private/open/file, expect: {rule: open, http: 200}}
      - {path: /private/open/../secret, expect: {rule: private, http: 403}}
      - {path: /private/open/%2E%2E%2Fsecret, expect: {rule: private, http: 403}}
      - {path: /private/open/..\secret, expect: {rule: private, http: 403}}
      - {path: /private/secret/../open, expect: {rule: private, http: 403}}
      - {path: /private/OPEN, expect: {rule: private, http: 403}}

  - name: A `..` beside another oddity may lead anywhere, since origins undo the two in either order
    config:
      rules:
        - {name: open, path: /open, action: allow}
        - {name: private, path: [/private, /shop/admin], action: deny}
    expect: {rule: private, http: 403}
    steps:
      - path: /x%2Fy/../private
      - path: /x\y/../private
      - path: /shop//../admin
      - path: /shop/..;/../admin
      - path: /open/x%2Fy/../../private
      - path: /Private/../x
      - path: /;x%2Fy/private
      - path: /shop;%5Cy/admin
      - {path: /open/a;v=1/b%2Fc, expect: {rule: open, http: 200}}
      - {path: /x%2Fy/../public, expect: {rule: none, http: 200}}
      - {path: /docs/private/../public, expect: {rule: none, http: 200}}
      - {path: /open/a/../b, expect: {rule: open}}

  - name: So may a `..` after an escaped one
    config: {rules: [{path: /shop/admin, action: deny}]}
    path: /shop/%2e%2e/../admin
    expect: 403
