"""Feature weights that raise BLEU, and scoring on a test set."""
