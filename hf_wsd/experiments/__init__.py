"""The papers' experiments: several arms of one recipe, trained alike and compared."""
