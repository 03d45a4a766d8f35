# Run with: promtool test rules rules_test.yml
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: A cap is near above 80%, once for two audit pods, and not after the workspace has gone
    interval: 1m
    input_series:
      - series: 'function_workspace_defaults_workspace_cap_used_ratio{kind="Stack", namespace="shop", name="full", instance="old"}'
        values: 0.8 0.85 stale
      - series: 'function_workspace_defaults_workspace_cap_used_ratio{kind="Stack", namespace="shop", name="full", instance="new"}'
        values: 0.8 0.85 stale
      - series: 'function_workspace_defaults_workspace_cap_used_ratio{kind="Stack", namespace="shop", name="roomy"}'
        values: 0.3x2
    alert_rule_test:
      - {eval_time: 0m, alertname: WorkspaceNearCap, exp_alerts: []}
      - eval_time: 1m
        alertname: WorkspaceNearCap
        exp_alerts:
          - exp_labels: {severity: warning, kind: Stack, namespace: shop, name: full}
            exp_annotations:
              summary: "Stack shop/full uses 85% of a disk cap, and is evicted if it passes it."
              runbook_url: https://github.com/workspace-defaults/function-workspace-defaults/blob/main/docs/monitoring.md#workspacenearcap
      - {eval_time: 2m, alertname: WorkspaceNearCap, exp_alerts: []}

  - name: Steady growth warns from half of the cap until it stops, but an install, a small step and slow growth do not
    interval: 1m
    input_series:
      - series: 'function_workspace_defaults_workspace_cap_used_ratio{kind="Stack", namespace="shop", name="steady"}'
        values: 0.4+0.01x30 0.7x10
      - series: 'function_workspace_defaults_workspace_cap_used_ratio{kind="Stack", namespace="shop", name="installs"}'
        values: 0 0.2 0.4x40
      - series: 'function_workspace_defaults_workspace_cap_used_ratio{kind="Stack", namespace="shop", name="steps"}'
        values: 0.52x28 0.56x12
      - series: 'function_workspace_defaults_workspace_cap_used_ratio{kind="Stack", namespace="shop", name="slow"}'
        values: 0.6+0.002x40
    alert_rule_test:
      - {eval_time: 2m, alertname: WorkspaceWillReachCap, exp_alerts: []}
      - {eval_time: 9m, alertname: WorkspaceWillReachCap, exp_alerts: []}
      - eval_time: 30m
        alertname: WorkspaceWillReachCap
        exp_alerts:
          - exp_labels: {severity: warning, kind: Stack, namespace: shop, name: steady}
            exp_annotations:
              summary: "Stack shop/steady uses 70% of a disk cap, and at this rate reaches it within an hour."
              runbook_url: https://github.com/workspace-defaults/function-workspace-defaults/blob/main/docs/monitoring.md#workspacewillreachcap
      - {eval_time: 36m, alertname: WorkspaceWillReachCap, exp_alerts: []}

  - name: An eviction fires for an hour, though its trace stays, but not once it is mended
    interval: 1m
    input_series:
      - series: 'function_workspace_defaults_workspace_eviction_timestamp_seconds{kind="Stack", namespace="shop", name="orders", cause="limit"}'
        values: _x5 240x70
      - series: 'function_workspace_defaults_finding{kind="Stack", namespace="shop", name="orders", code="Evicted", severity="warning"}'
        values: _x5 1x70
      - series: 'function_workspace_defaults_workspace_eviction_timestamp_seconds{kind="Stack", namespace="shop", name="mended", cause="limit"}'
        values: _x5 240x70
      - series: 'function_workspace_defaults_finding{kind="Stack", namespace="shop", name="mended", code="Evicted", severity="note"}'
        values: _x5 1x70
    alert_rule_test:
      - {eval_time: 3m, alertname: WorkspaceEvicted, exp_alerts: []}
      - eval_time: 6m
        alertname: WorkspaceEvicted
        exp_alerts:
          - exp_labels: {severity: warning, kind: Stack, namespace: shop, name: orders}
            exp_annotations:
              summary: "Stack shop/orders was evicted for disk within the last hour, and its cause stands."
              runbook_url: https://github.com/workspace-defaults/function-workspace-defaults/blob/main/docs/monitoring.md#workspaceevicted
      - {eval_time: 65m, alertname: WorkspaceEvicted, exp_alerts: []}

  - name: A workspace is down after five minutes of a finding that stops it
    interval: 1m
    input_series:
      - series: 'function_workspace_defaults_finding{kind="Stack", namespace="shop", name="orders", code="BrokenInstall", severity="warning", cause="disk"}'
        values: 1x6 stale
      - series: 'function_workspace_defaults_finding{kind="Stack", namespace="shop", name="orders", code="Locked", severity="warning", cause="disk"}'
        values: 1x6 stale
      - series: 'function_workspace_defaults_finding{kind="Stack", namespace="shop", name="orders", code="OutOfSync", severity="warning", cause="disk"}'
        values: 1x6 stale
      - series: 'function_workspace_defaults_finding{kind="Stack", namespace="shop", name="orders", code="Unschedulable", severity="warning", cause="disk"}'
        values: 1x6 stale
      - series: 'function_workspace_defaults_finding{kind="Stack", namespace="shop", name="orders", code="UpdateFailed", severity="warning", cause="disk"}'
        values: 1x6 stale
      - series: 'function_workspace_defaults_finding{kind="Stack", namespace="shop", name="orders", code="UpdateHung", severity="warning", cause="disk"}'
        values: 1x6 stale
      - series: 'function_workspace_defaults_finding{kind="Stack", namespace="shop", name="drained", code="UpdateFailed", severity="warning", cause="other"}'
        values: 1x20
      - series: 'function_workspace_defaults_finding{kind="Stack", namespace="shop", name="mended", code="Unschedulable", severity="note"}'
        values: 1x6 stale
      - series: 'function_workspace_defaults_finding{kind="Stack", namespace="shop", name="small", code="OverRequest", severity="warning"}'
        values: 1x7
    alert_rule_test:
      - {eval_time: 4m, alertname: WorkspaceDownForDisk, exp_alerts: []}
      - eval_time: 5m
        alertname: WorkspaceDownForDisk
        exp_alerts:
          - exp_labels: {severity: critical, kind: Stack, namespace: shop, name: orders, code: BrokenInstall}
            exp_annotations:
              summary: "Stack shop/orders cannot run: BrokenInstall."
              runbook_url: https://github.com/workspace-defaults/function-workspace-defaults/blob/main/docs/monitoring.md#workspacedownfordisk
          - exp_labels: {severity: critical, kind: Stack, namespace: shop, name: orders, code: Locked}
            exp_annotations:
              summary: "Stack shop/orders cannot run: Locked."
              runbook_url: https://github.com/workspace-defaults/function-workspace-defaults/blob/main/docs/monitoring.md#workspacedownfordisk
          - exp_labels: {severity: critical, kind: Stack, namespace: shop, name: orders, code: OutOfSync}
            exp_annotations:
              summary: "Stack shop/orders cannot run: OutOfSync."
              runbook_url: https://github.com/workspace-defaults/function-workspace-defaults/blob/main/docs/monitoring.md#workspacedownfordisk
          - exp_labels: {severity: critical, kind: Stack, namespace: shop, name: orders, code: Unschedulable}
            exp_annotations:
              summary: "Stack shop/orders cannot run: Unschedulable."
              runbook_url: https://github.com/workspace-defaults/function-workspace-defaults/blob/main/docs/monitoring.md#workspacedownfordisk
          - exp_labels: {severity: critical, kind: Stack, namespace: shop, name: orders, code: UpdateFailed}
            exp_annotations:
              summary: "Stack shop/orders cannot run: UpdateFailed."
              runbook_url: https://github.com/workspace-defaults/function-workspace-defaults/blob/main/docs/monitoring.md#workspacedownfordisk
          - exp_labels: {severity: critical, kind: Stack, namespace: shop, name: orders, code: UpdateHung}
            exp_annotations:
              summary: "Stack shop/orders cannot run: UpdateHung."
              runbook_url: https://github.com/workspace-defaults/function-workspace-defaults/blob/main/docs/monitoring.md#workspacedownfordisk
      - {eval_time: 7m, alertname: WorkspaceDownForDisk, exp_alerts: []}
      - {eval_time: 14m, alertname: WorkspaceDown, exp_alerts: []}
      - eval_time: 15m
        alertname: WorkspaceDown
        exp_alerts:
          - exp_labels: {severity: warning, kind: Stack, namespace: shop, name: drained, code: UpdateFailed}
            exp_annotations:
              summary: "Stack shop/drained cannot run, with no sign that disk is the cause: UpdateFailed."
              runbook_url: https://github.com/workspace-defaults/function-workspace-defaults/blob/main/docs/monitoring.md#workspacedown

  - name: A workspace above its share warns at once, under its own namespace where the scrape forces another
    interval: 1m
    input_series:
      - series: 'function_workspace_defaults_finding{kind="Stack", namespace="workspace-audit", exported_namespace="shop", name="orders", code="OverShare", severity="warning"}'
        values: _ 1
    alert_rule_test:
      - {eval_time: 0m, alertname: WorkspaceOverShare, exp_alerts: []}
      - eval_time: 1m
        alertname: WorkspaceOverShare
        exp_alerts:
          - exp_labels: {severity: warning, kind: Stack, namespace: workspace-audit, exported_namespace: shop, name: orders}
            exp_annotations:
              summary: "Stack shop/orders uses more than its real share of a node that is filling up."
              runbook_url: https://github.com/workspace-defaults/function-workspace-defaults/blob/main/docs/monitoring.md#workspaceovershare

  - name: A node is at risk after five minutes
    interval: 1m
    input_series:
      - series: 'function_workspace_defaults_finding{kind="Node", name="a", code="NodeAtRisk", severity="warning"}'
        values: 1x6 stale
      - series: 'function_workspace_defaults_finding{kind="Node", name="brief", code="NodeAtRisk", severity="warning"}'
        values: 1x2 stale
      - series: 'function_workspace_defaults_finding{kind="Stack", namespace="shop", name="small", code="OverRequest", severity="warning"}'
        values: 1x7
    alert_rule_test:
      - {eval_time: 4m, alertname: WorkspaceNodeAtRisk, exp_alerts: []}
      - eval_time: 5m
        alertname: WorkspaceNodeAtRisk
        exp_alerts:
          - exp_labels: {severity: warning, kind: Node, name: a}
            exp_annotations:
              summary: "Node a evicts for disk now, or soon will."
              runbook_url: https://github.com/workspace-defaults/function-workspace-defaults/blob/main/docs/monitoring.md#workspacenodeatrisk
      - {eval_time: 7m, alertname: WorkspaceNodeAtRisk, exp_alerts: []}

  - name: The audit is blind while some use is unknown, and while it has no sample
    interval: 1m
    input_series:
      - series: 'function_workspace_defaults_audit_unknown_reasons'
        values: 0x14 1x14 0x4 stale
    alert_rule_test:
      - {eval_time: 14m, alertname: WorkspaceAuditBlind, exp_alerts: []}
      - {eval_time: 24m, alertname: WorkspaceAuditBlind, exp_alerts: []}
      - eval_time: 25m
        alertname: WorkspaceAuditBlind
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "The audit has not measured every workspace for 10 minutes, so its other alerts may be silent in error."
              runbook_url: https://github.com/workspace-defaults/function-workspace-defaults/blob/main/docs/monitoring.md#workspaceauditblind
      - {eval_time: 30m, alertname: WorkspaceAuditBlind, exp_alerts: []}
      - {eval_time: 44m, alertname: WorkspaceAuditBlind, exp_alerts: []}
      - eval_time: 45m
        alertname: WorkspaceAuditBlind
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "The audit has not measured every workspace for 10 minutes, so its other alerts may be silent in error."
              runbook_url: https://github.com/workspace-defaults/function-workspace-defaults/blob/main/docs/monitoring.md#workspaceauditblind
