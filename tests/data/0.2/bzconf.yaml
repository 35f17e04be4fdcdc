version: 1
requires: {clang: ">=999", cxx: 17}
defaults: {cxxopt: [-DPROJECT]}
options:
  proof: {type: choice, choices: [short, long], help: This shadows the built-in option}
profiles:
  gpu: {cuda-archs: sm_80, cuda-copt: [-lineinfo]}
