apiVersion: 1
providers:
  - name: ssad
    type: file
    options:
      path: /etc/grafana/dashboards
