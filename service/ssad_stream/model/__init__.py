"""SSAD on plain arrays: kernels, landmarks, the solver and calibration. No I/O."""
