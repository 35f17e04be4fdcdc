# For each input, the options written by
# TensorFlow's configure.py, as in commit a3f2a79 of the fork theIArchitecture/tensorflow.
cpu-clang:
  input:
  - PYTHON_BIN_PATH={dir}/python
  - PYTHON_LIB_PATH={dir}/site
  - CLANG_COMPILER_PATH=/usr/lib/llvm-19/bin/clang
  options:
    build:
    - --action_env=PYTHON_BIN_PATH={dir}/python
    - --action_env=PYTHON_LIB_PATH={dir}/site
    - --python_path={dir}/python
    - --action_env=CLANG_COMPILER_PATH=/usr/lib/llvm-19/bin/clang
    - --repo_env=CC=/usr/lib/llvm-19/bin/clang
    - --repo_env=BAZEL_COMPILER=/usr/lib/llvm-19/bin/clang
    build:opt:
    - --copt=-Wno-sign-compare
    - --host_copt=-Wno-sign-compare
    test:
    - --test_size_filters=small,medium
    test:v1:
    - --test_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-gpu,-oss_serial
    - --build_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-gpu
    test:v2:
    - --test_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-gpu,-oss_serial,-v1only
    - --build_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-gpu,-v1only
cpu-gcc:
  input:
  - PYTHON_BIN_PATH={dir}/python
  - PYTHON_LIB_PATH={dir}/site
  - TF_NEED_CLANG=0
  - TF_ENABLE_XLA=0
  options:
    build:
    - --action_env=PYTHON_BIN_PATH={dir}/python
    - --action_env=PYTHON_LIB_PATH={dir}/site
    - --python_path={dir}/python
    - --define=with_xla_support=false
    build:opt:
    - --copt=-Wno-sign-compare
    - --host_copt=-Wno-sign-compare
    test:
    - --test_size_filters=small,medium
    test:v1:
    - --test_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-gpu,-oss_serial
    - --build_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-gpu
    test:v2:
    - --test_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-gpu,-oss_serial,-v1only
    - --build_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-gpu,-v1only
opt-flags:
  input:
  - PYTHON_BIN_PATH={dir}/python
  - PYTHON_LIB_PATH={dir}/site
  - CLANG_COMPILER_PATH=/usr/bin/clang-14
  - CC_OPT_FLAGS=-mavx2 -O3
  - TF_ENABLE_XLA=1
  options:
    build:
    - --action_env=PYTHON_BIN_PATH={dir}/python
    - --action_env=PYTHON_LIB_PATH={dir}/site
    - --python_path={dir}/python
    - --define=with_xla_support=true
    - --action_env=CLANG_COMPILER_PATH=/usr/lib/llvm-14/bin/clang
    - --repo_env=CC=/usr/lib/llvm-14/bin/clang
    - --repo_env=BAZEL_COMPILER=/usr/lib/llvm-14/bin/clang
    build:opt:
    - --copt=-mavx2
    - --host_copt=-mavx2
    - --copt=-O3
    - --host_copt=-O3
    test:
    - --test_size_filters=small,medium
    test:v1:
    - --test_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-gpu,-oss_serial
    - --build_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-gpu
    test:v2:
    - --test_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-gpu,-oss_serial,-v1only
    - --build_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-gpu,-v1only
cuda-nvcc:
  input:
  - PYTHON_BIN_PATH={dir}/python
  - PYTHON_LIB_PATH={dir}/site
  - TF_NEED_CUDA=1
  - TF_CUDA_CLANG=0
  - GCC_HOST_COMPILER_PATH=/usr/bin/gcc-11
  - HERMETIC_CUDA_VERSION=12.8.1
  - HERMETIC_CUDNN_VERSION=9.8.0
  - HERMETIC_CUDA_COMPUTE_CAPABILITIES=sm_80,compute_90
  - LD_LIBRARY_PATH=/opt/lib
  options:
    build:
    - --action_env=PYTHON_BIN_PATH={dir}/python
    - --action_env=PYTHON_LIB_PATH={dir}/site
    - --python_path={dir}/python
    - --action_env=LD_LIBRARY_PATH=/opt/lib
    - --action_env=GCC_HOST_COMPILER_PATH=/usr/bin/x86_64-linux-gnu-gcc-11
    - --config=cuda
    build:cuda:
    - --repo_env=HERMETIC_CUDA_VERSION=12.8.1
    - --repo_env=HERMETIC_CUDNN_VERSION=9.8.0
    - --repo_env=HERMETIC_CUDA_COMPUTE_CAPABILITIES=sm_80,compute_90
    build:opt:
    - --copt=-Wno-sign-compare
    - --host_copt=-Wno-sign-compare
    test:
    - --test_size_filters=small,medium
    - --test_env=LD_LIBRARY_PATH
    test:v1:
    - --test_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-no_gpu,-oss_serial
    - --build_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-no_gpu
    test:v2:
    - --test_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-no_gpu,-oss_serial,-v1only
    - --build_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-no_gpu,-v1only
cuda-dotted:
  input:
  - PYTHON_BIN_PATH={dir}/python
  - PYTHON_LIB_PATH={dir}/site
  - TF_NEED_CUDA=1
  - TF_CUDA_CLANG=0
  - GCC_HOST_COMPILER_PATH=/usr/bin/gcc-11
  - HERMETIC_CUDA_COMPUTE_CAPABILITIES=7.5,8.6
  options:
    build:
    - --action_env=PYTHON_BIN_PATH={dir}/python
    - --action_env=PYTHON_LIB_PATH={dir}/site
    - --python_path={dir}/python
    - --action_env=GCC_HOST_COMPILER_PATH=/usr/bin/x86_64-linux-gnu-gcc-11
    - --config=cuda
    build:cuda:
    - --repo_env=HERMETIC_CUDA_COMPUTE_CAPABILITIES=7.5,8.6
    build:opt:
    - --copt=-Wno-sign-compare
    - --host_copt=-Wno-sign-compare
    test:
    - --test_size_filters=small,medium
    - --test_env=LD_LIBRARY_PATH
    test:v1:
    - --test_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-no_gpu,-oss_serial
    - --build_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-no_gpu
    test:v2:
    - --test_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-no_gpu,-oss_serial,-v1only
    - --build_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-no_gpu,-v1only
cuda-clang:
  input:
  - PYTHON_BIN_PATH={dir}/python
  - PYTHON_LIB_PATH={dir}/site
  - TF_NEED_CUDA=1
  - CLANG_CUDA_COMPILER_PATH=/usr/lib/llvm-19/bin/clang
  - HERMETIC_CUDA_COMPUTE_CAPABILITIES=compute_86
  options:
    build:
    - --action_env=PYTHON_BIN_PATH={dir}/python
    - --action_env=PYTHON_LIB_PATH={dir}/site
    - --python_path={dir}/python
    - --config=cuda_clang
    - --action_env=CLANG_CUDA_COMPILER_PATH=/usr/lib/llvm-19/bin/clang
    - --config=cuda_clang
    build:cuda:
    - --repo_env=HERMETIC_CUDA_COMPUTE_CAPABILITIES=compute_86
    build:opt:
    - --copt=-Wno-sign-compare
    - --host_copt=-Wno-sign-compare
    test:
    - --test_size_filters=small,medium
    - --test_env=LD_LIBRARY_PATH
    test:v1:
    - --test_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-no_gpu,-oss_serial
    - --build_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-no_gpu
    test:v2:
    - --test_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-no_gpu,-oss_serial,-v1only
    - --build_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-no_gpu,-v1only
cuda-local:
  input:
  - PYTHON_BIN_PATH={dir}/python
  - PYTHON_LIB_PATH={dir}/site
  - TF_NEED_CUDA=1
  - TF_CUDA_CLANG=0
  - GCC_HOST_COMPILER_PATH=/usr/bin/gcc-11
  - HERMETIC_CUDA_COMPUTE_CAPABILITIES=sm_70
  - LOCAL_CUDA_PATH={dir}/cuda
  - LOCAL_CUDNN_PATH={dir}/cudnn
  - LOCAL_NCCL_PATH={dir}/nccl
  options:
    build:
    - --action_env=PYTHON_BIN_PATH={dir}/python
    - --action_env=PYTHON_LIB_PATH={dir}/site
    - --python_path={dir}/python
    - --action_env=GCC_HOST_COMPILER_PATH=/usr/bin/x86_64-linux-gnu-gcc-11
    - --config=cuda
    build:cuda:
    - --repo_env=HERMETIC_CUDA_COMPUTE_CAPABILITIES=sm_70
    - --repo_env=LOCAL_CUDA_PATH={dir}/cuda
    - --repo_env=LOCAL_CUDNN_PATH={dir}/cudnn
    - --repo_env=LOCAL_NCCL_PATH={dir}/nccl
    build:opt:
    - --copt=-Wno-sign-compare
    - --host_copt=-Wno-sign-compare
    test:
    - --test_size_filters=small,medium
    - --test_env=LD_LIBRARY_PATH
    test:v1:
    - --test_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-no_gpu,-oss_serial
    - --build_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-no_gpu
    test:v2:
    - --test_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-no_gpu,-oss_serial,-v1only
    - --build_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-no_gpu,-v1only
rocm:
  input:
  - PYTHON_BIN_PATH={dir}/python
  - PYTHON_LIB_PATH={dir}/site
  - TF_NEED_ROCM=1
  - ROCM_PATH={dir}/rocm
  - HIP_PLATFORM=amd
  - LD_LIBRARY_PATH=/opt/lib
  - CLANG_COMPILER_PATH=/usr/lib/llvm-19/bin/clang
  options:
    build:
    - --action_env=PYTHON_BIN_PATH={dir}/python
    - --action_env=PYTHON_LIB_PATH={dir}/site
    - --python_path={dir}/python
    - --config=rocm
    - --action_env=LD_LIBRARY_PATH=/opt/lib
    - --action_env=ROCM_PATH={dir}/rocm
    - --action_env=HIP_PLATFORM=amd
    - --action_env=CLANG_COMPILER_PATH=/usr/lib/llvm-19/bin/clang
    - --repo_env=CC=/usr/lib/llvm-19/bin/clang
    - --repo_env=BAZEL_COMPILER=/usr/lib/llvm-19/bin/clang
    build:opt:
    - --copt=-Wno-sign-compare
    - --host_copt=-Wno-sign-compare
    test:
    - --test_size_filters=small,medium
    - --test_env=LD_LIBRARY_PATH
    test:v1:
    - --test_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-no_gpu,-oss_serial
    - --build_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-no_gpu
    test:v2:
    - --test_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-no_gpu,-oss_serial,-v1only
    - --build_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-no_gpu,-v1only
system-libs:
  input:
  - PYTHON_BIN_PATH={dir}/python
  - PYTHON_LIB_PATH={dir}/site
  - TF_NEED_CLANG=0
  - TF_SYSTEM_LIBS=zlib curl png
  - PREFIX=/usr
  - PROTOBUF_INCLUDE_PATH=/usr/include
  options:
    build:
    - --action_env=PYTHON_BIN_PATH={dir}/python
    - --action_env=PYTHON_LIB_PATH={dir}/site
    - --python_path={dir}/python
    - --action_env=TF_SYSTEM_LIBS=curl,png,zlib
    - --define=PREFIX=/usr
    - --define=PROTOBUF_INCLUDE_PATH=/usr/include
    build:opt:
    - --copt=-Wno-sign-compare
    - --host_copt=-Wno-sign-compare
    test:
    - --test_size_filters=small,medium
    test:v1:
    - --test_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-gpu,-oss_serial
    - --build_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-gpu
    test:v2:
    - --test_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-gpu,-oss_serial,-v1only
    - --build_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-gpu,-v1only
android:
  input:
  - PYTHON_BIN_PATH={dir}/python
  - PYTHON_LIB_PATH={dir}/site
  - TF_NEED_CLANG=0
  - TF_SET_ANDROID_WORKSPACE=1
  - ANDROID_NDK_HOME={dir}/ndk
  - ANDROID_SDK_HOME={dir}/sdk
  - ANDROID_NDK_API_LEVEL=26
  options:
    build:
    - --action_env=PYTHON_BIN_PATH={dir}/python
    - --action_env=PYTHON_LIB_PATH={dir}/site
    - --python_path={dir}/python
    - --action_env=ANDROID_NDK_HOME={dir}/ndk
    - --action_env=ANDROID_NDK_VERSION=25
    - --action_env=ANDROID_NDK_API_LEVEL=26
    - --action_env=ANDROID_BUILD_TOOLS_VERSION=34.0.0
    - --action_env=ANDROID_SDK_API_LEVEL=34
    - --action_env=ANDROID_SDK_HOME={dir}/sdk
    build:opt:
    - --copt=-Wno-sign-compare
    - --host_copt=-Wno-sign-compare
    test:
    - --test_size_filters=small,medium
    test:v1:
    - --test_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-gpu,-oss_serial
    - --build_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-gpu
    test:v2:
    - --test_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-gpu,-oss_serial,-v1only
    - --build_tag_filters=-benchmark-test,-no_oss,-oss_excluded,-gpu,-v1only
