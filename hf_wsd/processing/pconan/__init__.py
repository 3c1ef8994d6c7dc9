"""Pconan's sequences, masks and positions."""
