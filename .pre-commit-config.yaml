repos:
  - repo: local
    hooks:
      - id: ruff
        name: ruff check
        entry: ruff check --fix
        language: python
        additional_dependencies: [ruff==0.17.8]
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: ruff format
        language: python
        additional_dependencies: [ruff==0.17.8]
        types: [python]
      - id: bzconf-generate
        name: bzconf generate
        entry: ./configure.py generate --check
        language: script
        files: ^(bzconf\.yaml|third_party/bzconf/|tools/bzconf/)
        pass_filenames: false
