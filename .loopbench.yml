# The gate's policy for this repository. See docs/gate-policy.md.
changed: true
