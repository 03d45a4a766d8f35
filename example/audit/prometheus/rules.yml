# These rules are for one cluster. In a PrometheusRule, this file is the spec.
#
# Each rule takes the maximum by workspace, so that replacing the audit's pod neither
# repeats an alert nor restarts it. Where a scrape does not honour our labels, as on
# OpenShift, a workspace's namespace is in exported_namespace.
groups:
  - name: workspace-audit
    rules:
      # The two alerts about caps have no "for", as the kubelet's figures are already
      # up to two minutes late.
      - alert: WorkspaceNearCap
        expr: max by (kind, namespace, exported_namespace, name) (function_workspace_defaults_workspace_cap_used_ratio) > 0.8
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.kind }} {{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.name }} uses {{ $value | humanizePercentage }} of a disk cap, and is evicted if it passes it."
          runbook_url: https://github.com/workspace-defaults/function-workspace-defaults/blob/main/docs/monitoring.md#workspacenearcap

      # Every install grows fast at first, so this waits for half of the cap. The long
      # window ignores a small step, and the short one ends the alert once growth stops.
      - alert: WorkspaceWillReachCap
        expr: |
          max by (kind, namespace, exported_namespace, name) (
            function_workspace_defaults_workspace_cap_used_ratio > 0.5
            and predict_linear(function_workspace_defaults_workspace_cap_used_ratio[20m], 3600) > 1
            and predict_linear(function_workspace_defaults_workspace_cap_used_ratio[5m], 3600) > 1
          )
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.kind }} {{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.name }} uses {{ $value | humanizePercentage }} of a disk cap, and at this rate reaches it within an hour."
          runbook_url: https://github.com/workspace-defaults/function-workspace-defaults/blob/main/docs/monitoring.md#workspacewillreachcap

      - alert: WorkspaceEvicted
        expr: |
          time() - max by (kind, namespace, exported_namespace, name) (function_workspace_defaults_workspace_eviction_timestamp_seconds) < 3600
          and on (kind, namespace, exported_namespace, name) function_workspace_defaults_finding{code="Evicted", severity="warning"}
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.kind }} {{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.name }} was evicted for disk within the last hour, and its cause stands."
          runbook_url: https://github.com/workspace-defaults/function-workspace-defaults/blob/main/docs/monitoring.md#workspaceevicted

      - alert: WorkspaceDownForDisk
        expr: |
          max by (kind, namespace, exported_namespace, name, code) (
            function_workspace_defaults_finding{code=~"BrokenInstall|Locked|NotStarting|OutOfSync|Unschedulable|UpdateFailed|UpdateHung", severity="warning", cause!="other"}
          )
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.kind }} {{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.name }} cannot run: {{ $labels.code }}."
          runbook_url: https://github.com/workspace-defaults/function-workspace-defaults/blob/main/docs/monitoring.md#workspacedownfordisk

      - alert: WorkspaceDown
        expr: max by (kind, namespace, exported_namespace, name, code) (function_workspace_defaults_finding{severity="warning", cause="other"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.kind }} {{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.name }} cannot run, with no sign that disk is the cause: {{ $labels.code }}."
          runbook_url: https://github.com/workspace-defaults/function-workspace-defaults/blob/main/docs/monitoring.md#workspacedown

      # This has no "for" either, as it is the last warning before a node evicts.
      - alert: WorkspaceOverShare
        expr: max by (kind, namespace, exported_namespace, name) (function_workspace_defaults_finding{code="OverShare"})
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.kind }} {{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.name }} uses more than its real share of a node that is filling up."
          runbook_url: https://github.com/workspace-defaults/function-workspace-defaults/blob/main/docs/monitoring.md#workspaceovershare

      - alert: WorkspaceNodeAtRisk
        expr: max by (kind, name) (function_workspace_defaults_finding{code="NodeAtRisk"})
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Node {{ $labels.name }} evicts for disk now, or soon will."
          runbook_url: https://github.com/workspace-defaults/function-workspace-defaults/blob/main/docs/monitoring.md#workspacenodeatrisk

      # Only a fresh sample has this series. So the alert also fires if sampling fails,
      # if the pod is down, and if nothing scrapes it.
      - alert: WorkspaceAuditBlind
        expr: absent(function_workspace_defaults_audit_unknown_reasons == 0)
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The audit has not measured every workspace for 10 minutes, so its other alerts may be silent in error.
          runbook_url: https://github.com/workspace-defaults/function-workspace-defaults/blob/main/docs/monitoring.md#workspaceauditblind
