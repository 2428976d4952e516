# Run by `promtool test rules`. Every series has one sample a minute.
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a filter that stops counting or is missing fires, and an idle or healthy Envoy does not
    interval: 1m
    input_series:
      - {series: 'envoy_http_downstream_rq_total{instance="stopped", envoy_http_conn_manager_prefix="site"}', values: 0+60x60}
      - {series: 'botauth_requests{instance="stopped"}', values: 0+60x30 1800+0x29}
      - {series: 'envoy_http_downstream_rq_total{instance="missing", envoy_http_conn_manager_prefix="site"}', values: 0+0x30 60+60x29}
      - {series: 'envoy_http_downstream_rq_total{instance="healthy", envoy_http_conn_manager_prefix="site"}', values: 0+60x60}
      - {series: 'botauth_requests{instance="healthy"}', values: 0+60x60}
      - {series: 'envoy_http_downstream_rq_total{instance="idle", envoy_http_conn_manager_prefix="admin"}', values: 0+4x60}
      - {series: 'botauth_requests{instance="idle"}', values: 0+0x60}
    promql_expr_test:
      - {eval_time: 30m, expr: ALERTS, exp_samples: []}
      - eval_time: 60m
        expr: &firing count by (alertname, instance) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="BotauthFilterSeesNoRequests", instance="stopped"}', value: 1}
          - {labels: '{alertname="BotauthFilterSeesNoRequests", instance="missing"}', value: 1}

  - name: many impostors are no fault while Googlebot verifies, until its address is lost
    interval: 1m
    input_series:
      - {series: botauth_bot_googlebot_verified, values: 0+5x90 450+0x90}
      - {series: botauth_bot_googlebot_spoofed, values: 0+20x90 1800+0x90}
      - {series: botauth_bot_googlebot_unavailable, values: 0+0x90 25+25x90}
    promql_expr_test:
      - {eval_time: 90m, expr: ALERTS, exp_samples: []}
      - {eval_time: 180m, expr: *firing, exp_samples: [{labels: '{alertname="BotauthGooglebotClaimsFail"}', value: 1}]}

  - name: a few impostors at a site that Googlebot ignores are no fault
    interval: 1m
    input_series:
      - {series: botauth_bot_googlebot_verified, values: 0+0x90}
      - {series: botauth_bot_googlebot_spoofed, values: 0+0.2x90}
      - {series: botauth_bot_googlebot_unavailable, values: 0+0x90}
    promql_expr_test:
      - {eval_time: 90m, expr: ALERTS, exp_samples: []}

  - name: neither a flood of bad signatures nor a lull fires, but good ones that turn bad do
    interval: 1m
    input_series:
      # An hour each: a flood, a lull, and then the agent's key is unknown. A day of calm comes first.
      - {series: botauth_proof_signature, values: 0+10x1500 15000+0x120}
      - {series: botauth_status_invalid, values: 0+0x1440 900+900x59 54000+0x120}
      - {series: botauth_reason_key_unknown, values: 0+0x1560 10+10x60}
      - {series: botauth_reason_host_not_listed, values: 0+0x1620}
      - {series: botauth_reason_agent_missing, values: 0+0x1620}
      - {series: botauth_reason_key_out_of_date, values: 0+0x1620}
      - {series: botauth_reason_key_refresh_throttled, values: 0+0x1620}
      - {series: botauth_reason_keys_unavailable, values: 0+0x1620}
    promql_expr_test:
      - {eval_time: 25h, expr: ALERTS, exp_samples: []}
      - {eval_time: 26h, expr: ALERTS, exp_samples: []}
      - {eval_time: 27h, expr: *firing, exp_samples: [{labels: '{alertname="BotauthSignaturesFail"}', value: 1}]}

  - name: a source that stays down fires, and one that comes back does not
    interval: 1m
    input_series:
      - {series: 'botauth_source_up{instance="down", url="https://a.example/keys"}', values: 1+0x9 0+0x80}
      - {series: 'botauth_source_up{instance="blip", url="https://a.example/keys"}', values: 1+0x9 0+0x30 1+0x9 0+0x39}
    promql_expr_test:
      - {eval_time: 60m, expr: *firing, exp_samples: []}
      - {eval_time: 90m, expr: *firing, exp_samples: [{labels: '{alertname="BotauthEvidenceStale", instance="down"}', value: 1}]}

  - name: a counter store that stays down fires, and a bad trust file does not
    interval: 1m
    input_series:
      - {series: 'botauth_up{instance="down", part="counter_store"}', values: 1+0x9 0+0x20}
      - {series: 'botauth_up{instance="other", part="trust_file"}', values: 0+0x30}
    promql_expr_test:
      - {eval_time: 12m, expr: *firing, exp_samples: []}
      - {eval_time: 20m, expr: *firing, exp_samples: [{labels: '{alertname="BotauthCounterStoreDown", instance="down"}', value: 1}]}

  - name: lookups that keep failing fire, and a restart of the service does not
    interval: 1m
    input_series:
      - {series: 'botauth_service_failures{instance="cut-off"}', values: 0+12x30}
      - {series: 'botauth_service_failures{instance="restart"}', values: 0+0x10 50+0x20}
    promql_expr_test:
      - {eval_time: 12m, expr: *firing, exp_samples: []}
      - {eval_time: 30m, expr: *firing, exp_samples: [{labels: '{alertname="BotauthServiceUnreachable", instance="cut-off"}', value: 1}]}
