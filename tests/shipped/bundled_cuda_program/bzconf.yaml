uses: [cuda]
defaults: {offer: [none], cpu: baseline, cuda-archs: 8.0}
dependencies: [openmp, outer]
install: {bin: //:app}
