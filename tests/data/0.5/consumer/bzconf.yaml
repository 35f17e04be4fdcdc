uses: []
defaults: {offer: [none]}
modules:
  published: {log: true}
