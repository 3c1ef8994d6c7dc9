"""The bi-encoder's windows and glosses."""
