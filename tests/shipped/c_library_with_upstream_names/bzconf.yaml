uses: []
defaults: {offer: [none], cpu: baseline}
install:
  bin: ["//:tool"]
  lib:
    - {target: "//:ares", pkg-config: libcares, cmake: "c-ares::cares"}
    - {target: "//:no_headers", cmake: "c-ares::no_headers"}
    - "//:libversioned.so.2.7.1"
