apiVersion: 1
providers:
  - name: Coastlock
    type: file
    options:
      path: /etc/grafana/dashboards
