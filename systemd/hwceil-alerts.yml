# Prometheus rules for the metrics that `hwceil baseline run` writes.
groups:
  - name: hwceil
    rules:
      - alert: HwceilRegression
        expr: hwceil_baseline_failure{code="regression"}
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ or $labels.host $labels.instance }}
            {{ if $labels.peer }}to {{ $labels.peer }}{{ else }}{{ or $labels.path "drive" }}{{ end }}
            is below its baseline, or has vanished
          description: Run `hwceil baseline show` on {{ $labels.instance }} for the rates.

      - alert: HwceilHostUnreachable
        expr: hwceil_baseline_failure{code=~"unreachable|stalled", host!="", path="", peer=""}
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.host }} could not be reached, so it was not measured"
          description: See `journalctl -u hwceil-baseline` on {{ $labels.instance }} for the cause.

      # Such as I/O errors and corruption. The other rules have the failures that are left out here.
      - alert: HwceilFailure
        expr: >-
          hwceil_baseline_failure{code!~"regression|no-valid-run"}
          unless hwceil_baseline_failure{code=~"unreachable|stalled", host!="", path="", peer=""}
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ or $labels.host $labels.instance }}{{ with $labels.path }} {{ . }}{{ end }}{{ with $labels.peer }} to {{ . }}{{ end }}
            failed with {{ $labels.code }}
          description: See `journalctl -u hwceil-baseline` on {{ $labels.instance }} for the cause.

      # The timer is daily, and a busy night or two is normal.
      - alert: HwceilNoValidRun
        expr: time() - hwceil_baseline_last_valid_run_timestamp_seconds > 5 * 86400
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: The drives of {{ $labels.instance }} have not been measured for five days
          description: See `hwceil baseline list` and `journalctl -u hwceil-baseline` there.

      - alert: HwceilDamagedRun
        expr: hwceil_baseline_damaged_files > 0
        labels:
          severity: info
        annotations:
          summary: A stored run of {{ $labels.instance }} cannot be read
          description: Run `hwceil baseline list` there to see which.
