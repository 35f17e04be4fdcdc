uses: []
defaults: {offer: [none], cpu: baseline}
dependencies:
  zlib:
  private: {pkg-config: secret}
install:
  lib: [//core, //core:libshared.so, //core:inline]
