uses: [cuda]
defaults: {cpu: baseline}
environment:
  gcc: 14
  glibc: "2.28"
  cuda: "12.9"
  packages: [fmt >=11]
dependencies: [fmt]
install:
  bin: ["//:greet"]
