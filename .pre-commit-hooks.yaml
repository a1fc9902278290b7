# Each hook asks git for its files, since pre-commit passes no deleted ones.
# `verbose` shows the warnings of a hook that passes.
- id: remit-staged
  name: remit staged ownership
  description: Refuse a session's commit that adds, changes, deletes or renames a foreign path.
  entry: python -I -m remit.githooks.framework staged
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  verbose: true

- id: remit-partition
  name: remit partition check
  description: Refuse allowlists that overlap or cannot be read.
  entry: python -I -m remit.githooks.framework partition
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  verbose: true

- id: remit-run-lock
  name: remit run lock
  description: Refuse a session's commit while someone else uses the test environment.
  entry: python -I -m remit.githooks.framework run-lock
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  verbose: true
