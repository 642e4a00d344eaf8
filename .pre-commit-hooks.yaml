# A module's findings depend on its callers, so the hooks check the whole repository and take no file names.
- id: foreplan
  name: foreplan
  description: Predicts what a Terraform apply will get wrong. Builds Foreplan with cargo on first use.
  entry: scripts/pre-commit
  language: script
  files: &files (\.(tf|tofu|tfvars|tftest|tofutest)(\.json)?|\.hcl|\.tftpl|foreplan\.toml)$
  pass_filenames: false
- id: foreplan-system
  name: foreplan
  description: The same, with the foreplan that is on PATH.
  entry: &entry foreplan check --output-format concise
  language: system
  files: *files
  pass_filenames: false
- id: foreplan-wheel
  name: foreplan
  description: The same, for a published release. Installs its wheel on first use, and needs no Rust.
  entry: *entry
  language: python
  files: *files
  pass_filenames: false
