- id: bzconf-generate
  name: bzconf generate
  description: Keeps third_party/bzconf in step with bzconf.yaml.
  entry: bzconf generate
  language: python
  files: ^(bzconf\.yaml|MODULE\.bazel|third_party/bzconf/)
  pass_filenames: false
