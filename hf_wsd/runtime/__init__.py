"""Making an encoder fast: lower precision, and keeping what it has computed."""
