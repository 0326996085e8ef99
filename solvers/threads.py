"""One thread for each numerical library: a solve uses one core, and a process with threads cannot be forked safely."""

# To take effect, these must be in the environment before numpy loads.
SINGLE_THREAD_ENVIRONMENT = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
