# Prometheus alert rules. They need two scrapes: /stats/prometheus on each Envoy's admin port, and
# /metrics on each `botauth serve`. The sums take all Envoys as one site; for several sites, add a
# `by` clause with the label that tells them apart.
groups:
  - name: botauth
    rules:
      # If this Prometheus also scrapes Envoys that have no filter, name the job of those that do.
      - alert: BotauthFilterSeesNoRequests
        expr: |
          sum by (job, instance) (rate(envoy_http_downstream_rq_total{envoy_http_conn_manager_prefix!="admin"}[5m])) > 0
          unless sum by (job, instance) (rate(botauth_requests[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Envoy {{ $labels.instance }} serves requests that the filter never sees."
          description: Check that the filter is in the listener, and look for Wasm errors in Envoy's log.

      - alert: BotauthGooglebotClaimsFail
        expr: |
          sum(increase(botauth_bot_googlebot_spoofed[1h]) + increase(botauth_bot_googlebot_unavailable[1h]))
          > 20 * (sum(increase(botauth_bot_googlebot_verified[1h])) + 1)
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Nearly all Googlebot claims fail, so the filter may be judging a proxy's address.
          description: Check the address in the access log's verdicts, and then xff_num_trusted_hops and client_address.

      # Anyone can send bad signatures, so good ones must have fallen off as well.
      - alert: BotauthSignaturesFail
        expr: |
          sum(
            increase(botauth_status_invalid[15m])
            + increase(botauth_reason_host_not_listed[15m])
            + increase(botauth_reason_agent_missing[15m])
            + increase(botauth_reason_key_unknown[15m])
            + increase(botauth_reason_key_out_of_date[15m])
            + increase(botauth_reason_key_refresh_throttled[15m])
            + increase(botauth_reason_keys_unavailable[15m])
          ) > sum(increase(botauth_proof_signature[15m])) + 10
          and sum(rate(botauth_proof_signature[15m])) < sum(rate(botauth_proof_signature[1d] offset 15m)) / 2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Signatures that used to verify have begun to fail.
          description: See which botauth_reason_ counter has risen. Suspect the clock, or a proxy that rewrites requests.

      # A source is down from its first failed refresh, when its last good copy has a day or more left.
      - alert: BotauthEvidenceStale
        expr: botauth_source_up == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.url }} has not been fetched for an hour."
          description: The service's log gives the cause, and botauth_source_usable_seconds the time that the last good copy has left.

      - alert: BotauthCounterStoreDown
        expr: botauth_up{part="counter_store"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Service {{ $labels.instance }} cannot count, so limits allow and single_use answers 503."
          description: Check that the store in --redis is up, has memory and is a primary.

      # Evidence goes stale in the workers too, which the service cannot report.
      - alert: BotauthServiceUnreachable
        expr: rate(botauth_service_failures[2m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Lookups from Envoy {{ $labels.instance }} fail or time out."
          description: Check botauth serve, and the cluster that service_cluster names.
