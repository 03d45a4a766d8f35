# Merge this into your Prometheus's configuration. Prometheus needs to list and watch
# pods in the namespace workspace-audit.
rule_files:
  - rules.yml

scrape_configs:
  - job_name: workspace-audit
    scrape_interval: 30s
    # The labels namespace and name are the workspace's, and must win over the target's.
    # With the Prometheus Operator, set honorLabels: true in the PodMonitor.
    honor_labels: true
    kubernetes_sd_configs:
      - role: pod
        namespaces:
          names: [workspace-audit]
    relabel_configs:
      - source_labels:
          - __meta_kubernetes_pod_label_app_kubernetes_io_name
          - __meta_kubernetes_pod_container_port_name
          - __meta_kubernetes_pod_phase
        regex: workspace-audit;metrics;Running
        action: keep
