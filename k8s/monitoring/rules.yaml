# What follows `spec:` is a plain Prometheus rule file.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: hardcast
spec:
  groups:
    - name: hardcast-service
      rules:
        - alert: HardcastDown
          expr: max by (namespace) (up{job="hardcast"}) == 0 or absent(up{job="hardcast"})
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: No server answers scrapes. A model that does not load is named in the log.
        - alert: HardcastRestarting
          expr: changes(process_start_time_seconds{job="hardcast"}[30m]) >= 3
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.instance }} keeps restarting. Check whether it is killed for its memory."
        - alert: HardcastServerErrors
          expr: |
            sum by (namespace) (rate(hardcast_requests_total{route=~"/predict|/solve", status=~"5.."}[10m]))
              / sum by (namespace) (rate(hardcast_requests_total{route=~"/predict|/solve"}[10m])) > 0.02
          for: 15m
          labels:
            severity: critical
          annotations:
            summary: Over 2% of requests fail. Find their request ids in the log.
        - alert: HardcastOverloaded
          expr: |
            sum by (namespace) (rate(hardcast_requests_total{route=~"/predict|/solve", status="429"}[10m]))
              / sum by (namespace) (rate(hardcast_requests_total{route=~"/predict|/solve"}[10m])) > 0.05
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: Over 5% of requests are turned away. Add replicas or cores.
        # These are replies with status 200, which HardcastOverloaded does not see.
        - alert: HardcastQueueTimeouts
          expr: |
            sum by (namespace) (rate(hardcast_queue_timeouts_total{pool="solve"}[10m]))
              / sum by (namespace) (rate(hardcast_solves_total[10m])) > 0.05
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: Over 5% of solves time out before a worker is free. Add replicas or cores.
        - alert: HardcastWorkersLost
          expr: sum by (namespace, pool) (increase(hardcast_workers_lost_total[15m])) >= 3
          labels:
            severity: warning
          annotations:
            summary: "Workers of the {{ $labels.pool }} pool keep dying. Compare the memory limits with the machine's."

    - name: hardcast-solvers
      rules:
        - alert: HardcastWrongAnswer
          expr: sum by (namespace, kind, solver) (increase(hardcast_attempts_total{outcome="wrong_answer"}[1h])) > 0
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.solver }} gave a {{ $labels.kind }} answer that failed its check, and was withheld."
        # These are replies with status 200, which HardcastServerErrors does not see.
        - alert: HardcastSolvesFailing
          expr: |
            sum by (namespace, kind) (increase(hardcast_solves_total{status=~"failed|memory_limit"}[1h])) >= 3
            and sum by (namespace, kind) (rate(hardcast_solves_total{status=~"failed|memory_limit"}[1h]))
              / sum by (namespace, kind) (rate(hardcast_solves_total[1h])) > 0.05
          labels:
            severity: warning
          annotations:
            summary: "Over 5% of {{ $labels.kind }} solves fail or run out of memory."
        - alert: HardcastSolverCrashes
          expr: |
            sum by (namespace, kind, solver) (increase(hardcast_attempts_total{outcome="crashed"}[1h])) >= 3
            and sum by (namespace, kind, solver) (rate(hardcast_attempts_total{outcome="crashed"}[1h]))
              / sum by (namespace, kind, solver) (rate(hardcast_attempts_total[1h])) > 0.05
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.solver }} crashes in over 5% of its {{ $labels.kind }} runs."

    - name: hardcast-forecasts
      rules:
        # Of 50 runtimes, a true 80% interval holds under 60% less than once in a thousand.
        - alert: HardcastForecastDrift
          expr: |
            sum by (namespace, kind) (rate(hardcast_forecast_checks_total{position!="within"}[6h]))
              / sum by (namespace, kind) (rate(hardcast_forecast_checks_total[6h])) > 0.4
            and sum by (namespace, kind) (increase(hardcast_forecast_checks_total[6h])) >= 50
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: "The 80% interval holds under 60% of {{ $labels.kind }} runtimes. Train on the run log."
        - alert: HardcastUnfamiliarTraffic
          expr: sum by (namespace, kind) (increase(hardcast_unfamiliar_total[6h])) >= 50
          for: 30m
          labels:
            severity: info
          annotations:
            summary: "Many {{ $labels.kind }} instances are unlike any in training. Train on the run log."
        - alert: HardcastSlowMachine
          expr: max by (namespace, instance) (hardcast_machine_slowdown) > 3
          for: 15m
          labels:
            severity: info
          annotations:
            summary: "{{ $labels.instance }} started over 3 times slower than the training machine."
        - alert: HardcastMixedModels
          expr: count by (namespace, kind) (count by (namespace, kind, version) (hardcast_model_info)) > 1
          for: 1h
          labels:
            severity: warning
          annotations:
            summary: "Servers use different {{ $labels.kind }} models. Pin one in HARDCAST_MODEL_VERSIONS."
