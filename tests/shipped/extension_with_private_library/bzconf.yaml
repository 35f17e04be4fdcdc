uses: []
defaults: {offer: [none]}
dependencies: [python, outer]
