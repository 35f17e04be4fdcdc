# For each input, the options written by
# JAX's build/build.py at commit cec06d1.
cpu-hermetic:
  input:
  - --python_version=3.12
  options:
    build:
    - --repo_env=HERMETIC_PYTHON_VERSION=3.12
    - --verbose_failures=true
    - --define=xnn_enable_avxvnniint8=false
    - --config=mkl_open_source_only
    - --config=avx_posix
cpu-clang:
  input:
  - --python_version=3.12
  - --clang_path=/usr/lib/llvm-19/bin/clang
  - --target_cpu_features=native
  - --disable_mkl_dnn
  options:
    build:
    - --repo_env=HERMETIC_PYTHON_VERSION=3.12
    - --verbose_failures=true
    - --config=clang_local
    - --action_env=CLANG_COMPILER_PATH=/usr/lib/llvm-19/bin/clang
    - --repo_env=CC=/usr/lib/llvm-19/bin/clang
    - --repo_env=CXX=/usr/lib/llvm-19/bin/clang++
    - --repo_env=BAZEL_COMPILER=/usr/lib/llvm-19/bin/clang
    - --config=clang
    - --config=native_arch_posix
free-threaded:
  input:
  - --python_version=3.13-ft
  - --clang_path=/usr/lib/llvm-14/bin/clang
  - --target_cpu_features=default
  - --local_xla_path={dir}/xla
  options:
    build:
    - --repo_env=HERMETIC_PYTHON_VERSION=3.13-ft
    - --@rules_python//python/config_settings:py_freethreaded=yes
    - --verbose_failures=true
    - --override_repository=xla={dir}/xla
    - --override_module=xla={dir}/xla
    - --config=clang_local
    - --action_env=CLANG_COMPILER_PATH=/usr/lib/llvm-14/bin/clang
    - --repo_env=CC=/usr/lib/llvm-14/bin/clang
    - --repo_env=CXX=/usr/lib/llvm-14/bin/clang++
    - --repo_env=BAZEL_COMPILER=/usr/lib/llvm-14/bin/clang
    - --define=xnn_enable_avxvnniint8=false
    - --config=mkl_open_source_only
aarch64:
  input:
  - --python_version=3.12
  - --target_cpu=aarch64
  - --target_cpu_features=default
  - --bazel_options=--jobs=3
  - --bazel_options=--define=a=b
  options:
    build:
    - --repo_env=HERMETIC_PYTHON_VERSION=3.12
    - --verbose_failures=true
    - --cpu=aarch64
    - --define=xnn_enable_avxvnniint8=false
    - --config=mkl_aarch64_threadpool
    - --jobs=3
    - --define=a=b
cuda-default:
  input:
  - --python_version=3.12
  - --wheels=jaxlib,jax-cuda-plugin,jax-cuda-pjrt
  options:
    build:
    - --repo_env=HERMETIC_PYTHON_VERSION=3.12
    - --verbose_failures=true
    - --define=xnn_enable_avxvnniint8=false
    - --config=mkl_open_source_only
    - --config=avx_posix
    - --config=cuda12
    - --config=build_cuda_with_nvcc
cuda-13:
  input:
  - --python_version=3.12
  - --wheels=jax-cuda-plugin
  - --cuda_version=13.0.1
  - --cudnn_version=9.12.0
  - --nccl_version=2.27.7
  - --cuda_compute_capabilities=sm_90,compute_120
  options:
    build:
    - --repo_env=HERMETIC_PYTHON_VERSION=3.12
    - --verbose_failures=true
    - --define=xnn_enable_avxvnniint8=false
    - --config=mkl_open_source_only
    - --config=avx_posix
    - --config=cuda13
    - --config=build_cuda_with_nvcc
    - --repo_env=HERMETIC_CUDA_VERSION=13.0.1
    - --repo_env=HERMETIC_CUDNN_VERSION=9.12.0
    - --repo_env=HERMETIC_NCCL_VERSION=2.27.7
    - --repo_env=HERMETIC_CUDA_COMPUTE_CAPABILITIES=sm_90,compute_120
cuda-dotted:
  input:
  - --python_version=3.12
  - --wheels=jax-cuda-pjrt
  - --clang_path=/usr/lib/llvm-19/bin/clang
  - --build_cuda_with_clang
  - --disable_nccl
  - --cuda_compute_capabilities=7.5,8.6
  options:
    build:
    - --repo_env=HERMETIC_PYTHON_VERSION=3.12
    - --verbose_failures=true
    - --config=nonccl
    - --config=cuda_clang_local
    - --action_env=CLANG_COMPILER_PATH=/usr/lib/llvm-19/bin/clang
    - --repo_env=CC=/usr/lib/llvm-19/bin/clang
    - --repo_env=CXX=/usr/lib/llvm-19/bin/clang++
    - --repo_env=BAZEL_COMPILER=/usr/lib/llvm-19/bin/clang
    - --config=clang
    - --config=mkl_open_source_only
    - --config=avx_posix
    - --config=cuda12
    - --action_env=CLANG_CUDA_COMPILER_PATH=/usr/lib/llvm-19/bin/clang
    - --config=build_cuda_with_clang
    - --repo_env=HERMETIC_CUDA_COMPUTE_CAPABILITIES=7.5,8.6
rocm:
  input:
  - --python_version=3.12
  - --wheels=jax-rocm-plugin
  - --rocm_path={dir}/rocm
  - --clang_path=/usr/lib/llvm-19/bin/clang
  options:
    build:
    - --repo_env=HERMETIC_PYTHON_VERSION=3.12
    - --verbose_failures=true
    - --config=clang_local
    - --action_env=CLANG_COMPILER_PATH=/usr/lib/llvm-19/bin/clang
    - --repo_env=CC=/usr/lib/llvm-19/bin/clang
    - --repo_env=CXX=/usr/lib/llvm-19/bin/clang++
    - --repo_env=BAZEL_COMPILER=/usr/lib/llvm-19/bin/clang
    - --config=clang
    - --config=mkl_open_source_only
    - --config=avx_posix
    - --config=rocm
    - --action_env=CLANG_COMPILER_PATH=/usr/lib/llvm-19/bin/clang
    - --action_env=ROCM_PATH={dir}/rocm
    - --action_env=TF_ROCM_AMDGPU_TARGETS=gfx900,gfx906,gfx908,gfx90a,gfx940,gfx941,gfx942,gfx1030,gfx1100,gfx1200,gfx1201
rocm-targets:
  input:
  - --python_version=3.12
  - --wheels=jax-rocm-pjrt
  - --rocm_amdgpu_targets=gfx90a,gfx942
  options:
    build:
    - --repo_env=HERMETIC_PYTHON_VERSION=3.12
    - --verbose_failures=true
    - --define=xnn_enable_avxvnniint8=false
    - --config=mkl_open_source_only
    - --config=avx_posix
    - --config=rocm
    - --action_env=TF_ROCM_AMDGPU_TARGETS=gfx90a,gfx942
oneapi:
  input:
  - --python_version=3.12
  - --wheels=jax-oneapi-plugin
  - --oneapi_intelgpu_targets=pvc
  options:
    build:
    - --repo_env=HERMETIC_PYTHON_VERSION=3.12
    - --verbose_failures=true
    - --define=xnn_enable_avxvnniint8=false
    - --config=mkl_open_source_only
    - --config=avx_posix
    - --config=oneapi
    - --repo_env=ONEAPI_VERSION=2025.1
    - --action_env=TF_ONEAPI_INTELGPU_TARGETS=pvc
