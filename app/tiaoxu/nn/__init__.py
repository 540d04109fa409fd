"""Small networks at inference, as kernels."""
