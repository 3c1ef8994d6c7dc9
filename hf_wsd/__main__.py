"""`python -m hf_wsd`, which is what `accelerate launch -m hf_wsd train RECIPE.yaml` runs."""

import sys

from .cli import main

if __name__ == "__main__":
    sys.exit(main())
