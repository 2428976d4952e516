# The shape of each real agent's signature, made with keys of our own.
config:
  bots:
    - {id: agentcore, signature_agents: [https://eu-west-1.agentcore.example]}

cases:
  - name: Google-Agent signs the target URI under a dictionary member, with a short kid
    real: google-agent
    method: POST
    path: /basket?item=7
    signed_by: google-agent
    expect:
      status: verified
      proof: signature
      bot: google-agent
      category: ai-assistant
      signer: https://agent.bot.goog/.well-known/http-message-signatures-directory
      claim: none
      reason: none

  - name: Google-Agent's key is one of five
    signed_by: google-agent
    evidence: {keys: {google-agent: [one, two, three, google-agent, five]}}
    expect: {status: verified, bot: google-agent}

  - name: Google-Agent leaves some requests unsigned
    real: google-agent
    expect: {status: verified, proof: ip-range, bot: google-agent, signer: none}

  - name: The ChatGPT agent quotes its URL, and sends a browser's User-Agent
    signed_by:
      {signer: chatgpt-agent, form: quoted, covers: ["@authority", "@method"], lifetime: 3600}
    expect: {status: verified, proof: signature, bot: chatgpt-agent, signer: https://chatgpt.com}

  - name: The ChatGPT agent sometimes covers the path too
    signed_by:
      {signer: chatgpt-agent, form: quoted, covers: ["@authority", "@method", "@path"], lifetime: 3600}
    expect: {status: verified, bot: chatgpt-agent}

  - name: DuckDuckBot leaves its URL unquoted, and sends no nonce
    user_agent: DuckDuckBot/1.1; (+http://duckduckgo.com/duckduckbot.html)
    signed_by: {signer: duckduckbot, form: unquoted, lifetime: 600, nonce: false}
    expect: {status: verified, proof: signature, bot: duckduckbot, claim: none}

  - name: DuckAssistBot covers only the authority, and reuses its signature
    user_agent: DuckAssistBot/1.2; (+http://duckduckgo.com/duckassistbot.html)
    signed_by:
      {signer: duckassistbot, form: quoted, covers: ["@authority"], lifetime: 600, nonce: false}
    expect: {status: verified, proof: signature, bot: duckassistbot}
    steps:
      - path: /first
      - {replay: true, tamper: {path: /second}}

  - name: AhrefsBot labels its signature `sig`, and has two keys
    user_agent: Mozilla/5.0 (compatible; AhrefsBot/7.0; +http://ahrefs.com/robot/)
    signed_by: {signer: ahrefsbot, label: sig, form: quoted, covers: ["@authority"], lifetime: 60}
    evidence: {keys: {ahrefsbot: [spare, ahrefsbot]}}
    expect: {status: verified, proof: signature, bot: ahrefsbot, category: seo}

  - name: AWS AgentCore has a host for each region, and one region is not another
    steps:
      - signed_by: {signer: agentcore, form: quoted, covers: ["@authority"], lifetime: 3600}
        expect: {status: verified, bot: agentcore, category: other}
      - signed_by: {signer: "https://us-east-1.agentcore.example", key: agentcore, form: quoted}
        expect: {status: unverified, reason: signer-not-listed}

  - name: Cloudflare's vectors give the signature and the member different labels
    headers: {signature-agent: 'agent2="https://chatgpt.com"'}
    signed_by:
      {signer: chatgpt-agent, label: sig2, covers: ["@authority", 'signature-agent;key="agent2"']}
    expect: {status: verified, bot: chatgpt-agent}

  - name: Shopify's static signatures last months, and are not accepted
    signed_by: {signer: shopify-cloudsurf, form: quoted, created: -86400, lifetime: 7776000}
    expect: {status: unverified, reason: lifetime-too-long, bot: none, claim: shopify-cloudsurf}
