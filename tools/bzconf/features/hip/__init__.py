"""HIP code for AMD GPUs."""
