"""Write the WordNet 3.0 inventory that ships in the package, from nltk's copy of WordNet."""

import argparse

from wordnet_reading import export_wordnet

from hf_wsd.inventory.sense_inventory import WORDNET_FILE

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", default=WORDNET_FILE)
    output = parser.parse_args().output
    inventory = export_wordnet()
    inventory.save(output, compression_level=19)
    print(f"Wrote {inventory} to {output}")
