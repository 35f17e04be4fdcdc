uses: [cuda]
dependencies: [torch]
