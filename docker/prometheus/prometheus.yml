global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: coastlock
    static_configs:
      - targets: ["api:8000"]

  # Compose answers this name with every replica's address.
  - job_name: coastlock-worker
    dns_sd_configs:
      - { names: [worker], type: A, port: 9100 }
