# For each input, the options written by
# XLA's build_tools/configure/configure.py at commit 6b73c4c.
cpu-hermetic:
  input:
  - --python_bin_path={dir}/python
  - --backend=CPU
  options:
    build:
    - --action_env=PYTHON_BIN_PATH={dir}/python
    - --python_path={dir}/python
    - --copt=-Wno-sign-compare
    - --copt=-Wno-error=unused-command-line-argument
    - --copt=-Wno-gnu-offsetof-extensions
    - --build_tag_filters=-no_oss,-gpu
    - --test_tag_filters=-no_oss,-gpu
    test:
    - --test_env=LD_LIBRARY_PATH
    - --test_size_filters=small,medium
    - --build_tag_filters=-no_oss,-gpu
    - --test_tag_filters=-no_oss,-gpu
cpu-clang:
  input:
  - --python_bin_path={dir}/python
  - --backend=cpu
  - --clang_path=/usr/bin/clang-19
  - --lld_path={dir}/ld.lld
  - --compiler_options=-O3,-mavx
  options:
    build:
    - --config=clang_local
    - --action_env=CLANG_COMPILER_PATH=/usr/lib/llvm-19/bin/clang
    - --repo_env=CC=/usr/lib/llvm-19/bin/clang
    - --repo_env=BAZEL_COMPILER=/usr/lib/llvm-19/bin/clang
    - --linkopt=--ld-path={dir}/ld.lld
    - --action_env=PYTHON_BIN_PATH={dir}/python
    - --python_path={dir}/python
    - --copt=-O3
    - --copt=-mavx
    - --copt=-Wno-error=unused-command-line-argument
    - --copt=-Wno-c23-extensions
    - --build_tag_filters=-no_oss,-gpu
    - --test_tag_filters=-no_oss,-gpu
    test:
    - --test_env=LD_LIBRARY_PATH
    - --test_size_filters=small,medium
    - --build_tag_filters=-no_oss,-gpu
    - --test_tag_filters=-no_oss,-gpu
cpu-gcc:
  input:
  - --python_bin_path={dir}/python
  - --backend=cpu
  - --host_compiler=gcc
  - --gcc_path=/usr/bin/gcc-11
  - --ld_library_path=/opt/lib
  options:
    build:
    - --action_env=GCC_HOST_COMPILER_PATH=/usr/bin/x86_64-linux-gnu-gcc-11
    - --action_env=LD_LIBRARY_PATH=/opt/lib
    - --action_env=PYTHON_BIN_PATH={dir}/python
    - --python_path={dir}/python
    - --copt=-Wno-sign-compare
    - --build_tag_filters=-no_oss,-gpu
    - --test_tag_filters=-no_oss,-gpu
    test:
    - --test_env=LD_LIBRARY_PATH
    - --test_size_filters=small,medium
    - --build_tag_filters=-no_oss,-gpu
    - --test_tag_filters=-no_oss,-gpu
darwin:
  input:
  - --python_bin_path={dir}/python
  - --backend=cpu
  - --os=darwin
  - --clang_path=/usr/lib/llvm-14/bin/clang
  - --lld_path={dir}/ld.lld
  options:
    build:
    - --config=clang_local
    - --action_env=CLANG_COMPILER_PATH=/usr/lib/llvm-14/bin/clang
    - --repo_env=CC=/usr/lib/llvm-14/bin/clang
    - --repo_env=BAZEL_COMPILER=/usr/lib/llvm-14/bin/clang
    - --linkopt=--ld-path={dir}/ld.lld
    - --action_env=PYTHON_BIN_PATH={dir}/python
    - --python_path={dir}/python
    - --copt=-Wno-sign-compare
    - --copt=-Wno-error=unused-command-line-argument
    - --build_tag_filters=-no_oss,-no_mac,-gpu
    - --test_tag_filters=-no_oss,-no_mac,-gpu
    test:
    - --test_env=LD_LIBRARY_PATH
    - --test_size_filters=small,medium
    - --build_tag_filters=-no_oss,-no_mac,-gpu
    - --test_tag_filters=-no_oss,-no_mac,-gpu
cuda-nvcc:
  input:
  - --python_bin_path={dir}/python
  - --backend=cuda
  - --cuda_compute_capabilities=sm_80,compute_90
  - --cuda_version=12.8.1
  - --cudnn_version=9.8.0
  - --nccl
  options:
    build:
    - --config=cuda_nvcc
    - --action_env=PYTHON_BIN_PATH={dir}/python
    - --python_path={dir}/python
    - --copt=-Wno-sign-compare
    - --copt=-Wno-error=unused-command-line-argument
    - --copt=-Wno-gnu-offsetof-extensions
    - --build_tag_filters=-no_oss,-rocm-only,-oneapi-only
    - --test_tag_filters=-no_oss,-rocm-only,-oneapi-only
    build:cuda:
    - --repo_env=HERMETIC_CUDA_VERSION=12.8.1
    - --repo_env=HERMETIC_CUDA_COMPUTE_CAPABILITIES=sm_80,compute_90
    - --repo_env=HERMETIC_CUDNN_VERSION=9.8.0
    test:
    - --test_env=LD_LIBRARY_PATH
    - --test_size_filters=small,medium
    - --build_tag_filters=-no_oss,-rocm-only,-oneapi-only
    - --test_tag_filters=-no_oss,-rocm-only,-oneapi-only
cuda-dotted:
  input:
  - --python_bin_path={dir}/python
  - --backend=cuda
  - --cuda_compute_capabilities=7.5,8.6
  - --host_compiler=gcc
  - --gcc_path=/usr/bin/gcc-11
  options:
    build:
    - --action_env=GCC_HOST_COMPILER_PATH=/usr/bin/x86_64-linux-gnu-gcc-11
    - --config=cuda
    - --config=nonccl
    - --action_env=PYTHON_BIN_PATH={dir}/python
    - --python_path={dir}/python
    - --copt=-Wno-sign-compare
    - --build_tag_filters=-no_oss,-rocm-only,-oneapi-only
    - --test_tag_filters=-no_oss,-rocm-only,-oneapi-only
    build:cuda:
    - --repo_env=HERMETIC_CUDA_COMPUTE_CAPABILITIES=7.5,8.6
    test:
    - --test_env=LD_LIBRARY_PATH
    - --test_size_filters=small,medium
    - --build_tag_filters=-no_oss,-rocm-only,-oneapi-only
    - --test_tag_filters=-no_oss,-rocm-only,-oneapi-only
cuda-clang:
  input:
  - --python_bin_path={dir}/python
  - --backend=cuda
  - --cuda_compiler=clang
  - --cuda_compute_capabilities=compute_86
  options:
    build:
    - --config=cuda_clang
    - --config=nonccl
    - --action_env=PYTHON_BIN_PATH={dir}/python
    - --python_path={dir}/python
    - --copt=-Wno-sign-compare
    - --copt=-Wno-error=unused-command-line-argument
    - --copt=-Wno-gnu-offsetof-extensions
    - --build_tag_filters=-no_oss,-rocm-only,-oneapi-only
    - --test_tag_filters=-no_oss,-rocm-only,-oneapi-only
    build:cuda:
    - --repo_env=HERMETIC_CUDA_COMPUTE_CAPABILITIES=compute_86
    test:
    - --test_env=LD_LIBRARY_PATH
    - --test_size_filters=small,medium
    - --build_tag_filters=-no_oss,-rocm-only,-oneapi-only
    - --test_tag_filters=-no_oss,-rocm-only,-oneapi-only
cuda-local:
  input:
  - --python_bin_path={dir}/python
  - --backend=cuda
  - --clang_path=/usr/lib/llvm-19/bin/clang
  - --lld_path={dir}/ld.lld
  - --cuda_compute_capabilities=sm_70
  - --local_cuda_path={dir}/cuda
  - --local_cudnn_path={dir}/cudnn
  - --local_nccl_path={dir}/nccl
  options:
    build:
    - --config=clang_local
    - --action_env=CLANG_COMPILER_PATH=/usr/lib/llvm-19/bin/clang
    - --repo_env=CC=/usr/lib/llvm-19/bin/clang
    - --repo_env=BAZEL_COMPILER=/usr/lib/llvm-19/bin/clang
    - --linkopt=--ld-path={dir}/ld.lld
    - --config=cuda_nvcc_clang_local
    - --action_env=CLANG_CUDA_COMPILER_PATH=/usr/lib/llvm-19/bin/clang
    - --config=nonccl
    - --action_env=PYTHON_BIN_PATH={dir}/python
    - --python_path={dir}/python
    - --copt=-Wno-sign-compare
    - --copt=-Wno-error=unused-command-line-argument
    - --copt=-Wno-c23-extensions
    - --build_tag_filters=-no_oss,-rocm-only,-oneapi-only
    - --test_tag_filters=-no_oss,-rocm-only,-oneapi-only
    build:cuda:
    - --repo_env=HERMETIC_CUDA_COMPUTE_CAPABILITIES=sm_70
    - --repo_env=LOCAL_CUDA_PATH={dir}/cuda
    - --repo_env=LOCAL_CUDNN_PATH={dir}/cudnn
    - --repo_env=LOCAL_NCCL_PATH={dir}/nccl
    test:
    - --test_env=LD_LIBRARY_PATH
    - --test_size_filters=small,medium
    - --build_tag_filters=-no_oss,-rocm-only,-oneapi-only
    - --test_tag_filters=-no_oss,-rocm-only,-oneapi-only
rocm:
  input:
  - --python_bin_path={dir}/python
  - --backend=rocm
  - --clang_path=/usr/lib/llvm-19/bin/clang
  - --lld_path={dir}/ld.lld
  options:
    build:
    - --config=clang_local
    - --action_env=CLANG_COMPILER_PATH=/usr/lib/llvm-19/bin/clang
    - --repo_env=CC=/usr/lib/llvm-19/bin/clang
    - --repo_env=BAZEL_COMPILER=/usr/lib/llvm-19/bin/clang
    - --linkopt=--ld-path={dir}/ld.lld
    - --config=rocm
    - --action_env=CLANG_COMPILER_PATH=/usr/lib/llvm-19/bin/clang
    - --action_env=PYTHON_BIN_PATH={dir}/python
    - --python_path={dir}/python
    - --copt=-Wno-sign-compare
    - --copt=-Wno-error=unused-command-line-argument
    - --copt=-Wno-c23-extensions
    - --build_tag_filters=-no_oss,-cuda-only,-oneapi-only
    - --test_tag_filters=-no_oss,-cuda-only,-oneapi-only
    test:
    - --test_env=LD_LIBRARY_PATH
    - --test_size_filters=small,medium
    - --build_tag_filters=-no_oss,-cuda-only,-oneapi-only
    - --test_tag_filters=-no_oss,-cuda-only,-oneapi-only
sycl:
  input:
  - --python_bin_path={dir}/python
  - --backend=sycl
  options:
    build:
    - --config=sycl
    - --config=icpx_clang
    - --action_env=PYTHON_BIN_PATH={dir}/python
    - --python_path={dir}/python
    - --copt=-Wno-sign-compare
    - --copt=-Wno-error=unused-command-line-argument
    - --copt=-Wno-gnu-offsetof-extensions
    - --build_tag_filters=-no_oss,-cuda-only,-rocm-only,-no-oneapi
    - --test_tag_filters=-no_oss,-cuda-only,-rocm-only,-no-oneapi
    test:
    - --test_env=LD_LIBRARY_PATH
    - --test_size_filters=small,medium
    - --build_tag_filters=-no_oss,-cuda-only,-rocm-only,-no-oneapi
    - --test_tag_filters=-no_oss,-cuda-only,-rocm-only,-no-oneapi
