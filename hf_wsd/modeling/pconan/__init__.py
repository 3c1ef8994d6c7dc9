"""Pconan (Fukumoto and Asakawa)."""
