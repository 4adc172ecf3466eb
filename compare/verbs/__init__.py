"""What users call: each verb joins inputs, harness, judge and report."""
