# Prometheus alerting rules. They expect the scrape job to be called tiaoxu.
groups:
  - name: tiaoxu
    rules:
      - alert: TiaoxuDown
        expr: up{job="tiaoxu"} == 0 or tiaoxu_workers == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot translate"
      - alert: TiaoxuErrors
        expr: >
          sum(rate(tiaoxu_requests_total{status=~"5..", route!="/health"}[5m]))
          / sum(rate(tiaoxu_requests_total{route=~"/translate.*|/explain"}[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 1% of requests fail or pass their deadline
      - alert: TiaoxuOverloaded
        expr: sum(rate(tiaoxu_requests_total{status="429"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Requests are being refused; add workers or replicas
      - alert: TiaoxuWorkersDying
        expr: increase(tiaoxu_worker_restarts_total[15m]) > 2
        labels: {severity: warning}
        annotations:
          summary: "Workers keep dying on {{ $labels.instance }}; is memory short?"
      - alert: TiaoxuCacheUnavailable
        expr: tiaoxu_cache_available == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot use Redis"
      - alert: TiaoxuDatabaseUnavailable
        expr: tiaoxu_database_available == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot save corrections, or learn of new ones"
      - alert: TiaoxuReloadFailed
        expr: increase(tiaoxu_reloads_total{outcome="failed"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} could not load its new model, and serves the old"
      - alert: TiaoxuMixedModels
        expr: count(count by (checksum) (tiaoxu_model_info)) > 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Replicas serve different models
