uses: [cuda]
dependencies: [python]
