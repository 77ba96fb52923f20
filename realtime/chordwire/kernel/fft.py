"""Fourier transforms for kernels to call: rocket-fft's, which write into the caller's array."""

import sys

# If rocket-fft can import `scipy.fft`, it does, which takes a quarter of a command's start-up.
# Forgetting the package afterwards lets whoever imports it next have it whole.
_hide_scipy = not sys.modules.keys() & {"scipy.fft", "rocket_fft"}
if _hide_scipy:
    sys.modules["scipy.fft"] = None  # type: ignore[assignment]
try:
    from rocket_fft import c2r, r2c
finally:
    if _hide_scipy:
        del sys.modules["scipy.fft"]
        sys.modules.pop("rocket_fft", None)

__all__ = ["c2r", "r2c"]
