# Example Prometheus rules for the metrics that `hwceil baseline run` writes.
groups:
  - name: hwceil
    rules:
      - alert: HwceilRegression
        expr: hwceil_baseline_regressions > 0
        labels:
          severity: warning
        annotations:
          summary: A drive or link of {{ $labels.instance }} is below its baseline, or has vanished
          description: Run `hwceil baseline show` there to see which.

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
