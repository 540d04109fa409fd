"""The translation network at inference: subword pieces, a small Transformer and its beam search."""
